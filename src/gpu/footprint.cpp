#include "gpu/footprint.h"

#include <algorithm>

#include "support/lanes.h"
#include "support/numbers.h"

namespace gridlock::gpu {
namespace {

constexpr uint32_t kKib = 1024;
constexpr uint32_t kClusterBlockSlots = 8;
// Far more than any GPU has, and small enough that sums and products of it cannot overflow.
constexpr uint32_t kTooMuch = 1 << 25;

// From Volta on, the driver picks an SM's shared-memory size for each kernel.
bool has_carveout(const Architecture& arch) { return arch.cc.major >= 7; }

uint32_t size_that_holds(const Architecture& arch, uint64_t bytes) {
  for (const uint32_t kib : arch.smem_sizes_kib) {
    if (kib * kKib >= bytes) return kib * kKib;
  }
  return arch.smem_per_sm;
}

uint32_t preferred_bytes(const Architecture& arch, const BlockNeeds& needs) {
  return needs.carveout < 0 ? arch.smem_per_sm : arch.smem_per_sm * std::min(needs.carveout, 100) / 100;
}

uint32_t allocated_shared(const Architecture& arch, const BlockNeeds& needs) {
  const auto asked = static_cast<uint32_t>(std::min<uint64_t>(needs.shared(), kTooMuch));
  return round_up(asked + shared_overhead(arch, needs), arch.smem_alloc_unit);
}

uint32_t register_unit(const Architecture& arch, uint32_t registers) {
  // Fermi rounds 21, 22, 29, 30, 37, 38, 45 and 46 registers more coarsely than other counts.
  const bool coarse =
      arch.cc.major == 2 && registers > 20 && registers < 47 && (registers % 8 == 5 || registers % 8 == 6);
  return coarse ? 2 * arch.reg_alloc_unit : arch.reg_alloc_unit;
}

// The driver leaves a kernel without shared memory enough for the reserved bytes of this many blocks.
uint32_t blocks_provided_for(const Architecture& arch, uint32_t threads) {
  if (threads <= 384) return arch.blocks_per_sm;
  return arch.blocks_per_sm / (threads <= 512 ? 2 : 4);
}

// Without a preference, the driver tends to leave room for twice the blocks that fit. This is a fit to measurements.
uint32_t default_size_bytes(const Architecture& arch, uint32_t threads, uint32_t blocks, uint32_t bytes_each) {
  constexpr uint32_t kMostWhenDoubled = 132 * kKib;
  if (blocks <= 1 || threads > 768) return blocks * bytes_each;
  return std::min(std::min(2 * blocks, arch.blocks_per_sm) * bytes_each, kMostWhenDoubled);
}

}  // namespace

Footprint footprint(const Architecture& arch, const BlockNeeds& needs) {
  Footprint block{.warps = divide_up(std::clamp(needs.threads, 1U, 2 * arch.threads_per_sm), kWarpSize),
                  .shared = allocated_shared(arch, needs),
                  .barriers = arch.barriers_per_sm > 0 ? needs.barriers : 0};
  const uint32_t per_warp = std::min(needs.registers, 2 * arch.regs_per_thread) * kWarpSize;
  if (arch.regs_allocated_per_block) {
    block.block_registers =
        round_up(round_up(block.warps, arch.warp_alloc_granularity) * per_warp, arch.reg_alloc_unit);
  } else {
    block.warp_registers = round_up(per_warp, register_unit(arch, needs.registers));
  }
  return block;
}

uint32_t register_pools(const Architecture& arch) {
  return arch.regs_allocated_per_block ? 1 : arch.warp_alloc_granularity;
}

uint32_t shared_overhead(const Architecture& arch, const BlockNeeds& needs) {
  return arch.smem_reserved_per_block + (arch.params_in_smem ? std::min(needs.parameter_bytes, kTooMuch) : 0);
}

uint32_t usable_shared(const Architecture& arch, const BlockNeeds& needs, uint32_t per_block) {
  // Only where the parameters live in shared memory does the overhead count against the limit.
  return arch.params_in_smem ? per_block - std::min(per_block, shared_overhead(arch, needs)) : per_block;
}

uint32_t api_shared_size(const Architecture& arch, const BlockNeeds& needs) {
  if (needs.carveout < 0) return arch.smem_per_sm;
  const uint32_t need = allocated_shared(arch, needs);
  if (has_carveout(arch)) return size_that_holds(arch, std::max(preferred_bytes(arch, needs), need));
  // A cache configuration picks the smallest, middle or largest size, unless a block does not fit in that.
  const size_t index = divide_up<size_t>(std::min(needs.carveout, 100) * (arch.smem_sizes_kib.size() - 1), 100);
  const uint32_t chosen = arch.smem_sizes_kib[index] * kKib;
  return chosen >= need ? chosen : arch.smem_per_sm;
}

uint32_t largest_shared_size(const Architecture& arch, const BlockNeeds& needs) {
  const uint32_t api_size = api_shared_size(arch, needs);
  if (needs.carveout < 0 || !has_carveout(arch)) return api_size;
  // The driver seems to count the blocks that the preference holds without their reserved bytes.
  const uint64_t own_bytes = round_up(needs.shared(), arch.smem_alloc_unit);
  const uint64_t blocks = own_bytes > 0 ? preferred_bytes(arch, needs) / own_bytes : arch.blocks_per_sm;
  return std::max(api_size, size_that_holds(arch, blocks * allocated_shared(arch, needs)));
}

SharedSizes shared_sizes(const Architecture& arch, const BlockNeeds& needs, uint32_t api_blocks_per_sm) {
  const uint32_t most = largest_shared_size(arch, needs);
  if (!has_carveout(arch)) return {.sets = most, .least = 0, .most = arch.smem_per_sm};

  const uint32_t need = allocated_shared(arch, needs);
  const uint32_t least = size_that_holds(arch, api_blocks_per_sm * need);
  uint32_t wanted = most;
  if (needs.shared() == 0) {
    wanted = blocks_provided_for(arch, needs.threads) * need;
    if (needs.carveout >= 0) wanted = std::max(wanted, preferred_bytes(arch, needs));
  } else if (needs.carveout < 0) {
    wanted = default_size_bytes(arch, needs.threads, api_blocks_per_sm, need);
  }
  return {.sets = std::max(least, size_that_holds(arch, wanted)), .least = least, .most = most};
}

uint32_t block_slots(const Architecture& arch, uint32_t cluster_blocks) {
  return cluster_blocks > 0 ? std::min(arch.blocks_per_sm, kClusterBlockSlots) : arch.blocks_per_sm;
}

}  // namespace gridlock::gpu
