// How a GPU's SMs are divided among green contexts.
#pragma once

#include "gpu/gpu.h"

namespace gridlock::gpu {

// A partition has at least `least` SMs, and a multiple of `unit`.
struct PartitionRule {
  uint32_t least;
  uint32_t unit;
};
PartitionRule partition_rule(const Gpu& gpu);

struct Split {
  uint32_t groups;
  uint32_t sms;  // in each
};
// As many equal partitions of at least `least` SMs as there is room for. Without `keeps_clusters` they can be smaller.
Split split_sms(const Gpu& gpu, uint32_t least, bool keeps_clusters);

}  // namespace gridlock::gpu
