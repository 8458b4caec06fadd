# gridlock says what the word at the cursor could become. Where it says nothing, a file belongs.
_gridlock() {
  mapfile -t COMPREPLY < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _gridlock gridlock
