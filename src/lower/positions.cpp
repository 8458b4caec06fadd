#include "lower/positions.h"

#include <algorithm>

#include "support/library_headers.h"

namespace gridlock::lower {
namespace {

std::string with_single_blanks(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const char c : text) {
    if (c > ' ') {
      result += c;
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  }
  return result;
}

}  // namespace

std::vector<SourceLine> Positions::users_lines(const ptx::ReachedFunction& function, const ptx::Statement& statement) {
  std::vector<SourceLine> lines;
  for (auto index = statement.location; index; index = function.body.locations[*index].inlined_at) {
    const ptx::Location& location = function.body.locations[*index];
    const std::string* file = file_of(function.function->module, location);
    if (file == nullptr) continue;
    const auto [known, is_new] = is_toolkit_.try_emplace(file);
    if (is_new) known->second = is_library_header(*file);
    if (!known->second) lines.push_back({*file, location.line, location.column});
  }
  return lines;
}

SourceLine Positions::own_line(const ptx::ReachedFunction& function, const ptx::Statement& statement) {
  const unsigned module = function.function->module;
  if (statement.location) {
    const ptx::Location& location = function.body.locations[*statement.location];
    if (const std::string* file = file_of(module, location)) return {*file, location.line, location.column};
  }
  return {.line = line_in_ptx(module, statement.text), .ptx = with_single_blanks(statement.text)};
}

// Null for a location that says nothing.
const std::string* Positions::file_of(unsigned module, const ptx::Location& location) const {
  const auto& files = program_.modules()[module].files;
  const auto found = files.find(location.file);
  return found == files.end() || location.line == 0 ? nullptr : &found->second;
}

uint32_t Positions::line_in_ptx(unsigned module, std::string_view part) {
  auto& ends = line_ends_[module];
  if (ends.empty()) {
    const std::string& text = *program_.modules()[module].text;
    for (size_t end = text.find('\n'); end != std::string::npos; end = text.find('\n', end + 1))
      ends.push_back(&text[end]);
  }
  return std::ranges::lower_bound(ends, part.data()) - ends.begin() + 1;
}

}  // namespace gridlock::lower
