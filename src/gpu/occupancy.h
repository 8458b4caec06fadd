#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace gridlock::gpu {

inline constexpr int kDefaultCarveout = -1;

// What one block of a launch asks of an SM.
struct BlockNeeds {
  uint32_t threads = 1;
  uint32_t registers = 0;      // per thread
  uint32_t static_shared = 0;  // bytes, without those that the driver reserves
  uint32_t dynamic_shared = 0;
  uint32_t parameter_bytes = 0;
  uint32_t barriers = 0;  // the highest barrier id used, plus one
  // The percentage of the SM's shared memory that the kernel prefers. A cache configuration is one too:
  // 0 prefers L1, 50 is equal, 100 prefers shared memory.
  int carveout = kDefaultCarveout;

  [[nodiscard]] constexpr uint64_t shared() const { return uint64_t{static_shared} + dynamic_shared; }

  auto operator<=>(const BlockNeeds&) const = default;
};

// What an SM can run out of.
enum class Resource : uint8_t { kShared, kRegisters, kWarps, kBlocks, kBarriers };
inline constexpr std::array kResources = {Resource::kShared, Resource::kRegisters, Resource::kWarps, Resource::kBlocks,
                                          Resource::kBarriers};

// "shared", "registers", "warps", "blocks" or "barriers", as in reports.
std::string_view name_of(Resource resource);
// For a sentence: "shared memory: 228 KiB per SM".
std::string capacity_text(const Gpu& gpu, Resource resource);

inline constexpr uint32_t kUnlimited = std::numeric_limits<uint32_t>::max();

struct Occupancy {
  uint32_t blocks_per_sm = 0;           // what CUDA's API answers; 0: the kernel cannot launch
  uint32_t resident_blocks_per_sm = 0;  // what the hardware admits, which an explicit carve-out can make more
  std::array<uint32_t, kResources.size()> limits{};

  // The blocks per SM if only this resource counted, or kUnlimited.
  [[nodiscard]] uint32_t under(Resource resource) const { return limits[static_cast<size_t>(resource)]; }
  // The resources that allow no more than `blocks_per_sm`, and their names.
  [[nodiscard]] std::vector<Resource> limiters() const;
  [[nodiscard]] std::vector<std::string> limited_by() const;
};

// Assumes that the kernel has opted in to as much shared memory as it uses.
Occupancy occupancy(const Gpu& gpu, const BlockNeeds& needs);

// The answer of cudaOccupancyMaxActiveClusters, which is also how many are really resident.
uint32_t max_active_clusters(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks);

// In blocks; 0 on a GPU without cooperative launches. `cluster_blocks` is 0 without a cluster attribute.
uint64_t max_cooperative_grid(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks = 0);

// How many blocks of one grid an idle GPU holds at once.
uint64_t resident_blocks(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks = 0);

}  // namespace gridlock::gpu
