#pragma once

#include <vector>

#include "analysis/loops.h"
#include "analysis/sites.h"

namespace gridlock::analysis {

// For each loop, what its exits and its writes depend on, through data and control: the ground of the hang proof.
// The carried values are the header's phis; their slots are left for the frame layout to fill.
std::vector<abi::Loop> slice_loops(const ir::Kernel& kernel, const Loops& loops, const Sites& sites);

}  // namespace gridlock::analysis
