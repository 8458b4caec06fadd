#pragma once

#include <cstdint>

#include "gpu/gpu.h"
#include "gpu/occupancy.h"

namespace gridlock::gpu {

// What a block takes from an SM, after the hardware's rounding.
struct Footprint {
  uint32_t warps = 0;
  uint32_t warp_registers = 0;   // for each warp, from one pool
  uint32_t block_registers = 0;  // instead, where registers are allocated per block
  uint32_t shared = 0;           // with the reserved bytes
  uint32_t barriers = 0;         // 0 where they are no limit
};

Footprint footprint(const Architecture& arch, const BlockNeeds& needs);

// An SM's registers come in this many equal pools.
uint32_t register_pools(const Architecture& arch);

// The shared memory that a block takes beyond what it asks for, before rounding.
uint32_t shared_overhead(const Architecture& arch, const BlockNeeds& needs);

// The most shared memory, static and dynamic, that a block can ask for under a limit of `per_block`.
uint32_t usable_shared(const Architecture& arch, const BlockNeeds& needs, uint32_t per_block);

// The shared memory per SM that CUDA's occupancy API assumes, and the most that the driver really sets up.
uint32_t api_shared_size(const Architecture& arch, const BlockNeeds& needs);
uint32_t largest_shared_size(const Architecture& arch, const BlockNeeds& needs);

// The first kernel on an idle SM sets how much of its L1 cache is shared memory, until the SM is empty again.
struct SharedSizes {
  uint32_t sets = 0;   // what this kernel sets on an idle SM
  uint32_t least = 0;  // it joins a busy SM only if that one's size is in this range
  uint32_t most = 0;
};

SharedSizes shared_sizes(const Architecture& arch, const BlockNeeds& needs, uint32_t api_blocks_per_sm);

// The most blocks that a grid gets on one SM. A cluster attribute lowers it, even for clusters of one.
uint32_t block_slots(const Architecture& arch, uint32_t cluster_blocks);

}  // namespace gridlock::gpu
