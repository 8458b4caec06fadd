#pragma once

#include <cstdint>

namespace gridlock::abi {

enum class BarrierKind : uint8_t { kSync, kArrive, kCount, kClusterArrive, kClusterWait };

struct Barrier {
  BarrierKind kind = BarrierKind::kSync;
  bool aligned = false;  // every thread must run the same instruction

  bool operator==(const Barrier&) const = default;
};

inline constexpr unsigned kBarriersPerBlock = 16;
// After PTX's own come those that hold the warps of each warpgroup together at wgmma.wait_group.
inline constexpr unsigned kBarrierIds = kBarriersPerBlock + 8;

// The state of an mbarrier, as it lies in its eight bytes of shared memory.
struct Mbarrier {
  uint64_t phase : 2;      // completed phases, modulo 4
  uint64_t valid : 1;      // between init and inval
  uint64_t expected : 20;  // arrivals in each phase
  uint64_t pending : 20;   // arrivals that this phase still needs
  int64_t bytes : 21;      // announced, and not yet delivered
};
static_assert(sizeof(Mbarrier) == 8);

}  // namespace gridlock::abi
