#compdef gridlock
# gridlock says what the word at the cursor could become. Where it says nothing, a file belongs.
local -a offers
offers=(${(f)"$($words[1] complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
offers=("${(@)offers/$'\t'/:}")
if (($#offers)); then _describe gridlock offers; else _files; fi
