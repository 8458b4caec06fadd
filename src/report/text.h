#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "report/finding.h"

namespace gridlock::report {

struct Style {
  size_t width = 110;
  bool colour = false;
};

enum class Role { kFinding, kNote };

// Without its line end; nothing if it cannot be read.
std::optional<std::string> line_of_file(const SourceLine& where);
// "exchange.cu:14", printable.
std::string place_name(const SourceLine& where);

// The heading, which is never wrapped, then source excerpts, facts, help and the replay command.
std::string to_text(const Finding& finding, Role role, const Style& style);

}  // namespace gridlock::report
