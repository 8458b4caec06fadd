// The scheduler's account of why a grid waits.
#include <algorithm>

#include "gpu/scheduler.h"

namespace gridlock::gpu {
namespace {

using Why = Obstacle::Kind;

std::vector<std::string> caveats_of(const Gpu& gpu, const Obstacle& obstacle, const GridRequest& request) {
  const bool measured = gpu.arch.cc == ComputeCapability{9, 0};
  std::vector<std::string> caveats;
  const auto add_if = [&](bool applies, const char* text) {
    if (applies) caveats.emplace_back(text);
  };
  add_if(obstacle.kind == Why::kBehind && !measured,
         "That a waiting kernel holds back later ones was measured on an H100, not on this GPU.");
  add_if(obstacle.kind == Why::kCooperative && !measured,
         "That a cooperative grid waits until all of it fits was measured on an H100, not on this GPU.");
  add_if(obstacle.sm_shared_size > 0 || obstacle.kind == Why::kSharedSize,
         measured
             ? "The shared-memory size that a kernel sets on an SM follows a rule fitted to measurements."
             : "That the first kernel on an SM fixes its shared-memory size was measured on an H100, not on this GPU.");
  add_if(request.cluster_blocks > 2 && obstacle.kind != Why::kBehind && obstacle.kind != Why::kKernelLimit,
         "How SMs are grouped for clusters differs from board to board, and was measured only on the H100.");
  add_if(obstacle.holders.size() > 1 && std::ranges::count(obstacle.resources, Resource::kRegisters) > 0,
         "An SM deals warps to its register pools in turn, as measured on an H100. Which pools are free can depend on "
         "the order in which blocks ended.");
  add_if(request.cluster_blocks > 1 && obstacle.kind == Why::kClusterGroups && !measured,
         "That a cluster takes SMs in fixed pairs was measured on an H100, not on this GPU.");
  add_if(obstacle.fits_after_exits,
         "Warps that have exited left enough room. The H100 notices that only when a block ends or another kernel "
         "comes first in line, so a real run may depend on timing.");
  return caveats;
}

}  // namespace

Obstacle Scheduler::obstacle(GridId id) const {
  if (grids_[id].unplaced() == 0) return {};
  // This is asked once, of a stuck GPU, so a copy can afford to do the accounts and to try things out.
  Scheduler copy = *this;
  copy.start_accounting();
  Obstacle obstacle = copy.find_obstacle(id);
  copy.notice_exits();
  obstacle.fits_after_exits = copy.placed(id) > placed(id);
  obstacle.caveats = caveats_of(gpu_, obstacle, grids_[id].request);
  return obstacle;
}

Obstacle Scheduler::find_obstacle(GridId id) const {
  Obstacle obstacle;
  for (const GridId other : live_) {
    if (grids_[other].resident > 0) obstacle.holders.push_back({other, grids_[other].resident});
  }
  const Grid& grid = grids_[id];
  if (!may_start(grid)) {
    obstacle.kind = Why::kKernelLimit;
  } else if (next_in_line() != id) {
    obstacle.kind = Why::kBehind;
    obstacle.behind = *next_in_line();
  } else {
    explain_lack_of_room(grid, obstacle);
  }
  return obstacle;
}

void Scheduler::explain_lack_of_room(const Grid& grid, Obstacle& obstacle) const {
  const Demand& demand = grid.demand;
  const std::vector<uint32_t> room = measure_room(grid, order_);
  obstacle.room = plan(grid, room).size();
  std::array<bool, kResources.size()> lacking{};
  bool size_alone = false;
  for (size_t index = 0; index < sms_.size(); ++index) {
    if (room[index] > 0) continue;
    // Shared memory is lacking only if it would be at the size that suits the grid best.
    const Sm& sm = sms_[index];
    const Sm resized = sm.with_shared_size(demand.sizes.most);
    for (const Resource resource : kResources) {
      lacking[static_cast<size_t>(resource)] |= resized.room_in(resource, demand) == 0;
    }
    if (resized.room(demand) > 0) {
      size_alone = true;
      obstacle.sm_shared_size = sm.shared_size();
    }
  }
  for (const Resource resource : kResources) {
    if (lacking[static_cast<size_t>(resource)]) obstacle.resources.push_back(resource);
  }
  obstacle.least_shared_size = demand.sizes.least;
  obstacle.most_shared_size = demand.sizes.most;

  if (obstacle.room > 0) {
    obstacle.kind = Why::kCooperative;
  } else if (size_alone) {
    obstacle.kind = Why::kSharedSize;
  } else {
    obstacle.kind = std::ranges::max(room) > 0 ? Why::kClusterGroups : Why::kNoRoom;
  }
}

}  // namespace gridlock::gpu
