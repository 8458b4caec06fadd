#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/gpu.h"

namespace gridlock::gpu {

inline constexpr uint32_t kSmsPerPair = 2;  // a TPC

// How many SMs each group that can host a cluster has: the GPU's own figures, or else an even split.
std::vector<uint32_t> sm_group_sizes(const Gpu& gpu);

// The SMs of each group.
std::vector<std::vector<SmId>> sm_groups(const Gpu& gpu);

// Every SM, in the order in which equally good ones get blocks.
std::vector<SmId> placement_order(const Gpu& gpu);

// Such a group serves no cluster of more than two blocks.
inline bool is_lone_pair(std::span<const SmId> group) { return group.size() <= kSmsPerPair; }
std::vector<SmId> lone_sms(const Gpu& gpu);

}  // namespace gridlock::gpu
