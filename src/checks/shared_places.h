#pragma once

#include "engine/cluster.h"
#include "support/numbers.h"

namespace gridlock::checks {

inline uint32_t rank_of(const engine::Block& block) { return &block - block.cluster().blocks().data(); }

// A byte of shared memory has two addresses for its own block. This is the one that the whole cluster knows, but with
// ranks counted from 0, so that a block that is alone has nothing to translate.
inline uint64_t place_in_cluster(const engine::Block& block, uint32_t address) {
  constexpr uint32_t kBlockBytes = 1U << abi::kSharedRankShift;
  return address < kBlockBytes ? address + rank_of(block) * kBlockBytes : address - kBlockBytes;
}

// Cooperative groups keep their own state in these bytes, which CUDA prepares.
inline bool is_reserved(uint64_t place) { return (place & low_bits(abi::kSharedRankShift)) < abi::kFirstSharedAddress; }

}  // namespace gridlock::checks
