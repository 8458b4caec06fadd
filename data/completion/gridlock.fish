# gridlock says what the word at the cursor could become. Where it says nothing, a file belongs.
function __gridlock_offers
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    $words[1] complete -- $words[2..-1] "$typed" 2>/dev/null | string match '*'
    or __fish_complete_path "$typed"
end
complete --command gridlock --no-files --arguments '(__gridlock_offers)'
