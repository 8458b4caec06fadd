#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/gpu.h"

namespace gridlock::gpu {

struct ClusterShape {
  uint32_t blocks = 0;
  // Its blocks go two by two to the SMs of a pair, and only an odd one to any SM of the group.
  bool needs_pairs = false;
};

// The SM of each block of as many clusters as fit, up to `most_blocks`. `room` is by SM, in blocks.
std::vector<SmId> plan_clusters(std::span<const std::vector<SmId>> groups, ClusterShape shape,
                                std::vector<uint32_t> room, uint64_t most_blocks);

}  // namespace gridlock::gpu
