#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/gpu.h"
#include "gpu/occupancy.h"

namespace gridlock::gpu {

// One way to fit more blocks on an SM. It sets one figure, or several where no single one would do.
struct Change {
  std::optional<uint32_t> shared;     // at most this many bytes per block, static and dynamic together
  std::optional<uint32_t> registers;  // at most this many per thread
  std::optional<uint32_t> threads;    // at most this many per block
  std::optional<uint32_t> barriers;
  std::optional<int> carveout;  // at least this percentage
  uint32_t blocks_per_sm = 0;   // what CUDA's API answers after the change

  [[nodiscard]] BlockNeeds applied_to(BlockNeeds needs) const;
};

// The smallest changes, each enough by itself, that admit `blocks_per_sm` blocks.
// Empty if that many fit already, or if no kernel gets that many on this GPU.
std::vector<Change> changes_to_fit(const Gpu& gpu, const BlockNeeds& needs, uint32_t blocks_per_sm);

// "at most 113 KiB of shared memory per block"
std::string target_text(const Change& change);
// "16 bytes less shared memory"
std::string difference_text(const Change& change, const BlockNeeds& needs);

}  // namespace gridlock::gpu
