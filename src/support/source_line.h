#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace gridlock {

// A place in the user's source or, for code built without line information, in its PTX.
struct SourceLine {
  std::string file;  // empty: unknown
  uint32_t line = 0;
  uint32_t column = 0;
  std::string ptx;  // the instruction's text, set only when `line` counts lines of PTX

  auto operator<=>(const SourceLine&) const = default;
};

}  // namespace gridlock
