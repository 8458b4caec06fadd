#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "gpu/footprint.h"
#include "gpu/gpu.h"
#include "gpu/occupancy.h"

namespace gridlock::gpu {

// Small, and given out again once the grid is removed.
using GridId = uint32_t;

inline constexpr uint32_t kMaxRegisterPools = 4;

// All that an SM needs to know about a grid's blocks.
struct Demand {
  Footprint block;
  SharedSizes sizes;
  uint32_t slots = 0;       // the most of them on one SM
  uint32_t on_idle_sm = 0;  // how many an idle SM takes
  bool clustered = false;
};

Demand demand_of(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks);

// The blocks on one SM, and its free resources. Those are signed, since blocks can be forced past the limits.
//
// Warp slots and registers come in pools, one for each warp scheduler. The SM deals warps to them strictly in turn, so
// a block can fail to fit although other pools have room for it.
class Sm {
 public:
  explicit Sm(const Architecture& arch);

  [[nodiscard]] bool idle() const { return blocks_.empty(); }
  [[nodiscard]] bool holds_only(GridId grid) const { return blocks_of(grid) == blocks_.size(); }
  [[nodiscard]] uint32_t blocks_of(GridId grid) const;
  [[nodiscard]] uint32_t shared_size() const { return shared_size_; }
  [[nodiscard]] Sm with_shared_size(uint32_t bytes) const;
  [[nodiscard]] bool size_suits(const Demand& demand) const;
  // How many more blocks fit, by one resource or by every rule.
  [[nodiscard]] uint32_t room_in(Resource resource, const Demand& demand) const;
  [[nodiscard]] uint32_t room(const Demand& demand) const;

  void admit(GridId grid, const Demand& demand);
  // Each of these picks the grid's oldest block with that many exited warps. Its last warps are the ones that exit.
  void exit_warps(GridId grid, uint32_t already_exited, uint32_t warps);
  void retire(GridId grid, uint32_t already_exited, const Demand& demand);
  void retire_all(GridId grid, const Demand& demand);
  // Frees the slots and registers of exited warps. Until then they stay taken.
  void notice_exits(std::optional<GridId> only = std::nullopt);

 private:
  struct Block {
    GridId grid;
    uint32_t warp_registers;
    uint32_t first_pool;
    uint32_t warps;
    uint32_t exited = 0;
    uint32_t noticed = 0;  // of those that have exited
  };
  using Pools = std::array<int64_t, kMaxRegisterPools>;

  std::vector<Block>::iterator oldest(GridId grid, uint32_t exited);
  void release(const Block& block, const Demand& demand);
  void take_warps(const Block& block, uint32_t count, int64_t sign);
  void take_block(const Demand& demand, int64_t sign);
  [[nodiscard]] uint32_t warps_that_fit(const Pools& free, uint32_t each) const;

  uint32_t pools_;
  uint32_t next_pool_ = 0;
  std::vector<Block> blocks_;  // oldest first
  uint32_t shared_size_ = 0;   // meaningless while idle
  int64_t used_shared_ = 0;
  int64_t cluster_blocks_ = 0;
  int64_t free_slots_;
  int64_t free_barriers_;
  Pools free_warps_{};
  Pools free_registers_{};
};

}  // namespace gridlock::gpu
