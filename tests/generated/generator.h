#pragma once

#include <cstdint>

#include "generated/program.h"

namespace gridlock::generated {

// This many seeds in a row share one kernel, and differ in their grid, GPU and table.
constexpr uint64_t kLaunchesPerKernel = 5;

Program generate(uint64_t seed);

}  // namespace gridlock::generated
