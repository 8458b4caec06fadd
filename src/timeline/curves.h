#pragma once

#include <utility>
#include <vector>

#include "gpu/occupancy.h"

namespace gridlock::timeline {

// The blocks that fit on an SM as one of a kernel's figures changes. A point holds until the next one.
using Curve = std::vector<std::pair<uint32_t, uint32_t>>;

struct Curves {
  Curve threads;
  Curve registers;
  Curve shared;
};

Curves occupancy_curves(const gpu::Gpu& gpu, const gpu::BlockNeeds& needs);

}  // namespace gridlock::timeline
