#include "gpu/sm.h"

#include <algorithm>
#include <span>

namespace gridlock::gpu {
namespace {

uint32_t how_many_fit(int64_t free, uint32_t each) {
  return each == 0 ? kUnlimited : static_cast<uint32_t>(std::max<int64_t>(free, 0)) / each;
}

uint32_t index_of_largest(const auto& values) { return std::ranges::max_element(values) - values.begin(); }

}  // namespace

Demand demand_of(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks) {
  const Occupancy fit = occupancy(gpu, needs);
  const uint32_t slots = block_slots(gpu.arch, cluster_blocks);
  return {.block = footprint(gpu.arch, needs),
          .sizes = shared_sizes(gpu.arch, needs, fit.blocks_per_sm),
          .slots = slots,
          .on_idle_sm = std::min(fit.resident_blocks_per_sm, slots)};
}

Sm::Sm(const Architecture& arch)
    : pools_(register_pools(arch)),
      free_slots_(arch.blocks_per_sm),
      free_warps_(arch.warps_per_sm),
      free_barriers_(arch.barriers_per_sm) {
  std::fill_n(free_registers_.begin(), pools_, arch.regs_per_sm / pools_);
}

Sm Sm::with_shared_size(uint32_t bytes) const {
  Sm resized = *this;
  resized.shared_size_ = bytes;
  return resized;
}

bool Sm::size_suits(const Demand& demand) const {
  return idle() || (demand.sizes.least <= shared_size_ && shared_size_ <= demand.sizes.most);
}

uint32_t Sm::room_in(Resource resource, const Demand& demand, const Holding& held) const {
  const Footprint& block = demand.block;
  switch (resource) {
    case Resource::kShared:
      return how_many_fit((idle() ? demand.sizes.sets : shared_size_) - used_shared_, block.shared);
    case Resource::kRegisters: {
      if (block.warp_registers == 0) return how_many_fit(free_registers_[0], block.block_registers);
      uint32_t warps = 0;
      for (const int64_t free : free_registers_) warps += how_many_fit(free, block.warp_registers);
      return warps / block.warps;
    }
    case Resource::kWarps:
      return how_many_fit(free_warps_, block.warps);
    case Resource::kBlocks:
      return how_many_fit(std::min(free_slots_, int64_t{demand.slots} - held.blocks), 1);
    case Resource::kBarriers:
      return how_many_fit(free_barriers_, block.barriers);
  }
  return 0;
}

uint32_t Sm::room(const Demand& demand, const Holding& held) const {
  if (idle()) return demand.on_idle_sm;
  // The usual reasons for no room at all, which need no division.
  if (free_slots_ <= 0 || free_warps_ < demand.block.warps || !size_suits(demand)) return 0;
  uint32_t least = kUnlimited;
  for (const Resource resource : kResources) least = std::min(least, room_in(resource, demand, held));
  return least;
}

void Sm::admit(const Demand& demand, Holding& held, uint32_t blocks) {
  if (idle()) shared_size_ = demand.sizes.sets;
  add_blocks(demand, held, blocks);
  admit_warps(demand, held, blocks * demand.block.warps);
}

// Each warp takes its registers from the pool with the most left. Equal pools can take their shares in one step.
void Sm::admit_warps(const Demand& demand, Holding& held, uint32_t warps) {
  const std::span pools(free_registers_.data(), pools_);
  const uint32_t share = std::min(warps / pools_, how_many_fit(std::ranges::min(pools), demand.block.warp_registers));
  for (uint32_t pool = 0; pool < pools_; ++pool) add_warps(demand, held, pool, share);
  for (uint32_t left = warps - share * pools_; left > 0; --left) add_warps(demand, held, index_of_largest(pools), 1);
}

// Which pools these very warps came from is not tracked, so the grid gives them back evenly.
void Sm::release_warps(const Demand& demand, Holding& held, uint32_t warps) {
  const std::span pools(held.warps.data(), pools_);
  const uint32_t share = std::min(warps / pools_, std::ranges::min(pools));
  for (uint32_t pool = 0; pool < pools_; ++pool) add_warps(demand, held, pool, -int64_t{share});
  for (uint32_t left = warps - share * pools_; left > 0; --left) add_warps(demand, held, index_of_largest(pools), -1);
}

void Sm::release_blocks(const Demand& demand, Holding& held, uint32_t blocks) {
  add_blocks(demand, held, -int64_t{blocks});
}

void Sm::add_warps(const Demand& demand, Holding& held, uint32_t pool, int64_t warps) {
  held.warps[pool] += warps;
  free_warps_ -= warps;
  free_registers_[pool] -= warps * demand.block.warp_registers;
}

void Sm::add_blocks(const Demand& demand, Holding& held, int64_t blocks) {
  held.blocks += blocks;
  blocks_ += blocks;
  free_slots_ -= blocks;
  used_shared_ += blocks * demand.block.shared;
  free_barriers_ -= blocks * demand.block.barriers;
  free_registers_[0] -= blocks * demand.block.block_registers;
}

}  // namespace gridlock::gpu
