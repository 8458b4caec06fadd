#include "analysis/plan.h"

#include "analysis/exit_slices.h"
#include "analysis/load_uses.h"

namespace gridlock::analysis {
namespace {

std::vector<bool> may_split(const std::vector<abi::Loop>& loops) {
  std::vector<bool> result;
  for (const abi::Loop& loop : loops) result.push_back(loop.may_split());
  return result;
}

}  // namespace

Plan::Plan(const ir::Kernel& prepared, bool analysed, bool preemptible)
    : kernel(prepared),
      definitions(kernel),
      loops(kernel),
      sites(kernel, loops),
      points(kernel, sites, preemptible),
      slices(slice_loops(kernel, loops, sites)),
      divergence(kernel, loops, may_split(slices), points, analysed),
      frame(kernel, definitions, loops, divergence, points) {}

uint64_t Plan::cost_of_turn(LoopId loop) const {
  uint64_t cost = 1;
  for (ir::BlockId block = loops[loop].header; block <= loops[loop].latches[0]; ++block) {
    if (loops.innermost(block) == loop) cost += kernel.blocks[block].instructions.size();
  }
  return cost;
}

abi::KernelInfo Plan::describe(bool observed) const {
  abi::KernelInfo info{.frame_bytes = frame.bytes(),
                       .meeting_offset = frame.meeting_offset(),
                       .local_bytes = kernel.local_bytes,
                       .shared_begin = kernel.shared_begin,
                       .shared_end = kernel.shared_end,
                       .parameter_bytes = kernel.parameter_bytes,
                       .symbols = kernel.symbols,
                       .shared = kernel.shared,
                       .sites = sites.all(),
                       .stops = frame.stops(),
                       .loops = slices,
                       .grid_sync_traps = find_grid_sync_traps(kernel, sites),
                       .listing = kernel.listing};
  if (observed) mark_load_uses(kernel, sites, info.sites);
  for (const ir::ServiceUse& service : kernel.services) info.services.push_back(service.name);
  for (LoopId loop = 0; loop < slices.size(); ++loop) {
    const auto carried = phis(kernel.blocks[loops[loop].header]);
    for (size_t index = 0; index < carried.size(); ++index) {
      info.loops[loop].carried[index].slot = frame.slot(carried[index].results[0]);
    }
  }

  // Only the positions that something refers to are kept.
  std::vector<uint32_t> numbers(kernel.positions.size(), ir::kNone);
  const auto keep = [&](uint32_t& position) {
    if (numbers[position] == ir::kNone) {
      numbers[position] = info.positions.size();
      info.positions.push_back(kernel.positions[position]);
    }
    position = numbers[position];
  };
  for (abi::Site& site : info.sites) keep(site.position);
  for (abi::Loop& loop : info.loops) keep(loop.position);
  for (abi::Stop& stop : info.stops) {
    keep(stop.position);
    std::ranges::for_each(stop.pending, keep);
  }
  return info;
}

}  // namespace gridlock::analysis
