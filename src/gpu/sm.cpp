#include "gpu/sm.h"

#include <algorithm>
#include <cassert>

#include "support/numbers.h"

namespace gridlock::gpu {
namespace {

uint32_t how_many_fit(int64_t free, uint32_t each) {
  return each == 0 ? kUnlimited : static_cast<uint32_t>(std::max<int64_t>(free, 0)) / each;
}

}  // namespace

Demand demand_of(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks) {
  const Occupancy fit = occupancy(gpu, needs);
  const uint32_t slots = block_slots(gpu.arch, cluster_blocks);
  return {.block = footprint(gpu.arch, needs),
          .sizes = shared_sizes(gpu.arch, needs, fit.blocks_per_sm),
          .slots = slots,
          .on_idle_sm = std::min(fit.resident_blocks_per_sm, slots),
          .clustered = cluster_blocks > 0};
}

Sm::Sm(const Architecture& arch)
    : pools_(register_pools(arch)), free_slots_(arch.blocks_per_sm), free_barriers_(arch.barriers_per_sm) {
  std::fill_n(free_warps_.begin(), pools_, divide_up(arch.warps_per_sm, pools_));
  std::fill_n(free_registers_.begin(), pools_, arch.regs_per_sm / pools_);
}

uint32_t Sm::blocks_of(GridId grid) const { return std::ranges::count(blocks_, grid, &Block::grid); }

Sm Sm::with_shared_size(uint32_t bytes) const {
  Sm resized = *this;
  resized.shared_size_ = bytes;
  return resized;
}

bool Sm::size_suits(const Demand& demand) const {
  return idle() || (demand.sizes.least <= shared_size_ && shared_size_ <= demand.sizes.most);
}

uint32_t Sm::room_in(Resource resource, const Demand& demand) const {
  const Footprint& block = demand.block;
  switch (resource) {
    case Resource::kShared:
      return how_many_fit((idle() ? demand.sizes.sets : shared_size_) - used_shared_, block.shared);
    case Resource::kRegisters:
      if (block.warp_registers == 0) return how_many_fit(free_registers_[0], block.block_registers);
      return warps_that_fit(free_registers_, block.warp_registers) / block.warps;
    case Resource::kWarps:
      return warps_that_fit(free_warps_, 1) / block.warps;
    case Resource::kBlocks:
      return how_many_fit(demand.clustered ? std::min(free_slots_, demand.slots - cluster_blocks_) : free_slots_, 1);
    case Resource::kBarriers:
      return how_many_fit(free_barriers_, block.barriers);
  }
  return 0;
}

uint32_t Sm::room(const Demand& demand) const {
  if (idle()) return demand.on_idle_sm;
  // The usual reasons for no room at all, which need no division.
  if (free_slots_ <= 0 || free_warps_[next_pool_] <= 0 || !size_suits(demand)) return 0;
  uint32_t least = kUnlimited;
  for (const Resource resource : kResources) least = std::min(least, room_in(resource, demand));
  return least;
}

// Dealing stops at the first pool that is full when its turn comes.
uint32_t Sm::warps_that_fit(const Pools& free, uint32_t each) const {
  uint32_t warps = kUnlimited;
  for (uint32_t turn = 0; turn < pools_; ++turn) {
    warps = std::min(warps, how_many_fit(free[(next_pool_ + turn) % pools_], each) * pools_ + turn);
  }
  return warps;
}

void Sm::admit(GridId grid, const Demand& demand) {
  if (idle()) shared_size_ = demand.sizes.sets;
  const uint32_t warps = demand.block.warps;
  blocks_.push_back({grid, demand.block.warp_registers, next_pool_, warps});
  take_block(demand, 1);
  take_warps(blocks_.back(), warps, 1);
  // After whole rounds one pool is skipped, so that the blocks' first warps do not all share a scheduler.
  next_pool_ = (next_pool_ + std::max(warps % pools_, 1U)) % pools_;
}

void Sm::exit_warps(GridId grid, uint32_t already_exited, uint32_t warps) {
  oldest(grid, already_exited)->exited += warps;
}

void Sm::retire(GridId grid, uint32_t already_exited, const Demand& demand) {
  const auto block = oldest(grid, already_exited);
  release(*block, demand);
  blocks_.erase(block);
}

void Sm::retire_all(GridId grid, const Demand& demand) {
  for (const Block& block : blocks_) {
    if (block.grid == grid) release(block, demand);
  }
  std::erase_if(blocks_, [&](const Block& block) { return block.grid == grid; });
}

void Sm::notice_exits(std::optional<GridId> only) {
  for (Block& block : blocks_) {
    if (block.noticed == block.exited || (only && block.grid != *only)) continue;
    take_warps(block, block.warps - block.noticed, -1);
    block.noticed = block.exited;
    take_warps(block, block.warps - block.noticed, 1);
  }
}

std::vector<Sm::Block>::iterator Sm::oldest(GridId grid, uint32_t exited) {
  const auto matches = [&](const Block& block) { return block.grid == grid && block.exited == exited; };
  const auto found = std::ranges::find_if(blocks_, matches);
  assert(found != blocks_.end());
  return found;
}

void Sm::release(const Block& block, const Demand& demand) {
  take_warps(block, block.warps - block.noticed, -1);
  take_block(demand, -1);
}

// Takes, or with a negative sign gives back, what the block's first `count` warps need.
void Sm::take_warps(const Block& block, uint32_t count, int64_t sign) {
  for (uint32_t turn = 0; turn < std::min(count, pools_); ++turn) {
    const uint32_t pool = (block.first_pool + turn) % pools_;
    const int64_t warps = sign * divide_up(count - turn, pools_);
    free_warps_[pool] -= warps;
    free_registers_[pool] -= warps * block.warp_registers;
  }
}

void Sm::take_block(const Demand& demand, int64_t sign) {
  free_slots_ -= sign;
  if (demand.clustered) cluster_blocks_ += sign;
  used_shared_ += sign * demand.block.shared;
  free_barriers_ -= sign * demand.block.barriers;
  free_registers_[0] -= sign * demand.block.block_registers;
}

}  // namespace gridlock::gpu
