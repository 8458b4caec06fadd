#pragma once

#include <vector>

#include "ir/ir.h"

namespace gridlock::analysis {

// Unsigned and inclusive. It holds in all 32 lanes, active or not, so that whole vectors can rely on it.
struct Range {
  uint64_t low = 0;
  uint64_t high = 0;
};

// By value.
std::vector<Range> find_ranges(const ir::Kernel& kernel);

}  // namespace gridlock::analysis
