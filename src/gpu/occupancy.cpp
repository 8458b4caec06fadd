#include "gpu/occupancy.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/footprint.h"
#include "gpu/topology.h"
#include "support/numbers.h"
#include "support/wording.h"

namespace gridlock::gpu {
namespace {

uint32_t how_many_fit(uint32_t capacity, uint32_t each) { return each == 0 ? kUnlimited : capacity / each; }

uint32_t register_limit(const Architecture& arch, const BlockNeeds& needs, const Footprint& block) {
  if (needs.registers == 0) return kUnlimited;
  if (needs.registers > arch.regs_per_thread) return 0;
  if (arch.regs_allocated_per_block) return arch.regs_per_sm / block.block_registers;
  // From Kepler on, a block is checked as if it had a multiple of four warps.
  const uint32_t checked_warps = arch.cc.major >= 3 ? round_up(block.warps, 4) : block.warps;
  if (block.warp_registers * checked_warps > arch.regs_per_block) return 0;
  const uint32_t pools = register_pools(arch);
  return arch.regs_per_sm / pools / block.warp_registers * pools / block.warps;
}

uint32_t shared_limit(const Architecture& arch, const BlockNeeds& needs, const Footprint& block, uint32_t sm_size) {
  if (needs.shared() > usable_shared(arch, needs, arch.smem_per_block_optin)) return 0;
  return how_many_fit(sm_size, block.shared);
}

uint32_t clusters_at(const Gpu& gpu, uint32_t blocks_per_sm, uint32_t cluster_blocks) {
  const uint32_t per_sm = std::min(blocks_per_sm, block_slots(gpu.arch, cluster_blocks));
  uint32_t clusters = 0;
  for (const uint32_t sms : sm_group_sizes(gpu)) {
    if (sms >= cluster_blocks) clusters += sms * per_sm / cluster_blocks;
  }
  return clusters;
}

uint64_t blocks_at(const Gpu& gpu, uint32_t blocks_per_sm, uint32_t cluster_blocks) {
  if (cluster_blocks == 0) return uint64_t{gpu.sms} * blocks_per_sm;
  return gpu.arch.max_portable_cluster == 0
             ? 0
             : uint64_t{clusters_at(gpu, blocks_per_sm, cluster_blocks)} * cluster_blocks;
}

}  // namespace

std::string_view name_of(Resource resource) {
  constexpr std::array kNames = {"shared", "registers", "warps", "blocks", "barriers"};
  return kNames[static_cast<size_t>(resource)];
}

std::string capacity_text(const Gpu& gpu, Resource resource) {
  const Architecture& arch = gpu.arch;
  switch (resource) {
    case Resource::kShared:
      return fmt::format("shared memory: {} per SM", size_text(arch.smem_per_sm));
    case Resource::kRegisters:
      return fmt::format("registers: {} per SM", arch.regs_per_sm);
    case Resource::kWarps:
      return fmt::format("warps: {} per SM", arch.warps_per_sm);
    case Resource::kBlocks:
      return fmt::format("block slots: {} per SM", arch.blocks_per_sm);
    case Resource::kBarriers:
      return fmt::format("named barriers: {} per SM", arch.barriers_per_sm);
  }
  return {};
}

std::vector<Resource> Occupancy::limiters() const {
  std::vector<Resource> resources;
  for (const Resource resource : kResources) {
    if (under(resource) == blocks_per_sm) resources.push_back(resource);
  }
  return resources;
}

std::vector<std::string> Occupancy::limited_by() const {
  std::vector<std::string> names;
  for (const Resource resource : limiters()) names.emplace_back(name_of(resource));
  return names;
}

Occupancy occupancy(const Gpu& gpu, const BlockNeeds& needs) {
  const Architecture& arch = gpu.arch;
  const Footprint block = footprint(arch, needs);
  const uint32_t shared = shared_limit(arch, needs, block, api_shared_size(arch, needs));
  const uint32_t registers = register_limit(arch, needs, block);
  const uint32_t warps =
      needs.threads == 0 || needs.threads > arch.threads_per_block ? 0 : arch.warps_per_sm / block.warps;
  const uint32_t barriers = how_many_fit(arch.barriers_per_sm, block.barriers);
  const uint32_t all_but_shared = std::min({registers, warps, arch.blocks_per_sm, barriers});
  const uint32_t real_shared = shared_limit(arch, needs, block, largest_shared_size(arch, needs));
  return {.blocks_per_sm = std::min(all_but_shared, shared),
          .resident_blocks_per_sm = std::min(all_but_shared, real_shared),
          .limits = {shared, registers, warps, arch.blocks_per_sm, barriers}};
}

uint32_t max_active_clusters(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks) {
  if (cluster_blocks == 0) return 0;
  return blocks_at(gpu, occupancy(gpu, needs).blocks_per_sm, cluster_blocks) / cluster_blocks;
}

uint64_t max_cooperative_grid(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks) {
  return gpu.arch.cooperative_launch ? blocks_at(gpu, occupancy(gpu, needs).blocks_per_sm, cluster_blocks) : 0;
}

uint64_t resident_blocks(const Gpu& gpu, const BlockNeeds& needs, uint32_t cluster_blocks) {
  return blocks_at(gpu, occupancy(gpu, needs).resident_blocks_per_sm, cluster_blocks);
}

}  // namespace gridlock::gpu
