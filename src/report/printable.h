#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gridlock::report {

// Users' text, made safe for a terminal or a CI log: a tab becomes spaces, and other control characters, the marks
// that reverse text, and bytes that are not UTF-8 become escapes such as \x1b.
std::string printable(std::string_view text);

// The columns that printable text takes, at one for each character.
size_t width_of(std::string_view text);

// Printable lines of at most `width` columns. A longer word gets a line to itself.
std::vector<std::string> wrapped(std::string_view text, size_t width);

// A command as one would type it into a shell.
std::string shell_text(const std::vector<std::string>& command);

}  // namespace gridlock::report
