#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gpu/footprint.h"
#include "gpu/gpu.h"
#include "gpu/occupancy.h"

namespace gridlock::gpu {

inline constexpr uint32_t kMaxRegisterPools = 4;

// All that an SM needs to know about a grid's blocks.
struct Demand {
  Footprint block;
  SharedSizes sizes;
  uint32_t slots = 0;       // the most of them on one SM
  uint32_t on_idle_sm = 0;  // how many an idle SM takes
};

Demand demand_of(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks);

// What one grid holds on one SM.
struct Holding {
  uint32_t blocks = 0;
  std::array<uint32_t, kMaxRegisterPools> warps{};  // by the pool that their registers come from
  uint32_t exited_warps = 0;                        // those among `warps` whose exit has not been noticed
};

// The free resources of one SM. They are signed, since blocks can be forced past the limits.
class Sm {
 public:
  explicit Sm(const Architecture& arch);

  [[nodiscard]] bool idle() const { return blocks_ == 0; }
  [[nodiscard]] uint32_t shared_size() const { return shared_size_; }
  [[nodiscard]] Sm with_shared_size(uint32_t bytes) const;
  [[nodiscard]] bool size_suits(const Demand& demand) const;
  // How many more blocks fit, by one resource or by every rule.
  [[nodiscard]] uint32_t room_in(Resource resource, const Demand& demand, const Holding& held) const;
  [[nodiscard]] uint32_t room(const Demand& demand, const Holding& held) const;

  void admit(const Demand& demand, Holding& held, uint32_t blocks);
  // Warps go first, and alone when they exit early; the rest of a block's resources go when it ends.
  void release_warps(const Demand& demand, Holding& held, uint32_t warps);
  void release_blocks(const Demand& demand, Holding& held, uint32_t blocks);

 private:
  void admit_warps(const Demand& demand, Holding& held, uint32_t warps);
  void add_warps(const Demand& demand, Holding& held, uint32_t pool, int64_t warps);
  void add_blocks(const Demand& demand, Holding& held, int64_t blocks);

  uint32_t pools_;
  uint32_t blocks_ = 0;
  uint32_t shared_size_ = 0;  // meaningless while idle
  int64_t used_shared_ = 0;
  int64_t free_slots_;
  int64_t free_warps_;
  int64_t free_barriers_;
  std::array<int64_t, kMaxRegisterPools> free_registers_{};
};

}  // namespace gridlock::gpu
