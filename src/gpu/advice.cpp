#include "gpu/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/footprint.h"
#include "support/lanes.h"
#include "support/numbers.h"
#include "support/wording.h"

namespace gridlock::gpu {
namespace {

// Moves one figure of a change to the next value worth trying. False if there is none.
using Step = bool (*)(const Architecture&, const BlockNeeds& now, Change&);

bool less_shared(const Architecture& arch, const BlockNeeds& now, Change& change) {
  const uint32_t most = usable_shared(arch, now, arch.smem_per_block_optin);
  if (now.shared() > most) {
    change.shared = most;
    return true;
  }
  // The most that takes one allocation unit less.
  const uint32_t overhead = shared_overhead(arch, now);
  const uint32_t allocated = footprint(arch, now).shared;
  if (allocated < overhead + arch.smem_alloc_unit) return false;
  change.shared = allocated - arch.smem_alloc_unit - overhead;
  return true;
}

bool fewer_registers(const Architecture& arch, const BlockNeeds& now, Change& change) {
  if (now.registers <= 1) return false;
  change.registers = std::min(now.registers - 1, arch.regs_per_thread);
  return true;
}

bool fewer_threads(const Architecture& arch, const BlockNeeds& now, Change& change) {
  if (now.threads <= kWarpSize) return false;
  change.threads = std::min((now.threads - 1) / kWarpSize * kWarpSize, arch.threads_per_block);
  return true;
}

bool fewer_barriers(const Architecture& arch, const BlockNeeds& now, Change& change) {
  if (now.barriers <= 1 || arch.barriers_per_sm == 0) return false;
  change.barriers = std::min(now.barriers - 1, arch.barriers_per_sm);
  return true;
}

bool larger_carveout(const Architecture& /*arch*/, const BlockNeeds& now, Change& change) {
  if (now.carveout < 0 || now.carveout >= 100) return false;
  change.carveout = now.carveout + 1;
  return true;
}

// Steps until the occupancy is `enough`. Stepping, not bisecting: under a carve-out, less can fit fewer.
bool step_until(const Gpu& gpu, const BlockNeeds& needs, Step step, Change& change, const auto& enough) {
  while (true) {
    const BlockNeeds now = change.applied_to(needs);
    const Occupancy result = occupancy(gpu, now);
    change.blocks_per_sm = result.blocks_per_sm;
    if (enough(result)) return true;
    if (!step(gpu.arch, now, change)) return false;
  }
}

// Relieves each resource in turn. Warps go first, since fewer threads also take fewer registers.
std::optional<Change> combined_change(const Gpu& gpu, const BlockNeeds& needs, uint32_t blocks_per_sm) {
  Change change;
  const auto relieve = [&](Resource resource, Step step) {
    step_until(gpu, needs, step, change, [&](const Occupancy& now) { return now.under(resource) >= blocks_per_sm; });
  };
  relieve(Resource::kWarps, fewer_threads);
  relieve(Resource::kRegisters, fewer_registers);
  relieve(Resource::kShared, larger_carveout);
  relieve(Resource::kShared, less_shared);
  relieve(Resource::kBarriers, fewer_barriers);
  return change.blocks_per_sm >= blocks_per_sm ? std::optional(change) : std::nullopt;
}

}  // namespace

BlockNeeds Change::applied_to(BlockNeeds needs) const {
  if (shared) {
    needs.static_shared = std::min(needs.static_shared, *shared);
    needs.dynamic_shared = *shared - needs.static_shared;
  }
  needs.registers = registers.value_or(needs.registers);
  needs.threads = threads.value_or(needs.threads);
  needs.barriers = barriers.value_or(needs.barriers);
  needs.carveout = carveout.value_or(needs.carveout);
  return needs;
}

std::vector<Change> changes_to_fit(const Gpu& gpu, const BlockNeeds& needs, uint32_t blocks_per_sm) {
  const auto enough = [&](const Occupancy& now) { return now.blocks_per_sm >= blocks_per_sm; };
  if (blocks_per_sm > gpu.arch.blocks_per_sm || enough(occupancy(gpu, needs))) return {};
  std::vector<Change> changes;
  for (const Step step : {larger_carveout, less_shared, fewer_registers, fewer_threads, fewer_barriers}) {
    if (Change change; step_until(gpu, needs, step, change, enough)) changes.push_back(change);
  }
  if (changes.empty()) {
    if (const std::optional<Change> combined = combined_change(gpu, needs, blocks_per_sm)) changes.push_back(*combined);
  }
  return changes;
}

std::string target_text(const Change& change) {
  std::vector<std::string> parts;
  if (change.carveout) parts.push_back(fmt::format("a shared-memory carve-out of at least {}%", *change.carveout));
  if (change.shared) parts.push_back(fmt::format("at most {} of shared memory per block", size_text(*change.shared)));
  if (change.registers) parts.push_back(fmt::format("at most {} per thread", counted(*change.registers, "register")));
  if (change.threads) parts.push_back(fmt::format("at most {} threads per block", *change.threads));
  if (change.barriers) parts.push_back(fmt::format("at most {}", counted(*change.barriers, "named barrier")));
  return fmt::to_string(fmt::join(parts, " and "));
}

std::string difference_text(const Change& change, const BlockNeeds& needs) {
  std::vector<std::string> parts;
  if (change.carveout) parts.push_back(fmt::format("a carve-out of {}%", *change.carveout));
  if (change.shared) parts.push_back(size_text(needs.shared() - *change.shared) + " less shared memory");
  if (change.registers) parts.push_back(counted(needs.registers - *change.registers, "register") + " fewer");
  if (change.threads) parts.push_back(counted(needs.threads - *change.threads, "thread") + " fewer");
  if (change.barriers) parts.push_back(counted(needs.barriers - *change.barriers, "named barrier") + " fewer");
  return fmt::to_string(fmt::join(parts, " and "));
}

}  // namespace gridlock::gpu
