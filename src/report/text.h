#pragma once

#include <cstddef>
#include <string>

#include "report/finding.h"

namespace gridlock::report {

struct Style {
  size_t width = 110;
  bool colour = false;
};

enum class Role { kFinding, kNote };

// The heading, which is never wrapped, then source excerpts, facts, help and the replay command.
std::string to_text(const Finding& finding, Role role, const Style& style);

}  // namespace gridlock::report
