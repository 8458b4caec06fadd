#include "hang/experiments.h"

#include <algorithm>

namespace gridlock::hang {
namespace {

constexpr auto kTimeForEach = std::chrono::milliseconds(400);
// Blocks are admitted one by one until that has cost this many turns, and in growing steps after that.
constexpr uint64_t kTurnsForExactness = 100'000;
constexpr uint64_t kMostThreadsAdmitted = 1 << 20;
// Clusters that work without ever ending are left after this many turns each. The last step of an experiment is more
// patient, or the next experiment would get the credit for a slow release.
constexpr uint64_t kTurnsForAStep = 8;
constexpr uint64_t kTurnsForARelease = 256;

}  // namespace

Experiments::Experiments(device::Context& context, const engine::Engine::Pause& pause, std::span<const Crowd> crowds)
    : context_(context), pause_(pause), dispatcher_(pause.dispatcher()), seat_(pause.seat()) {
  pause.machine().fall_silent();
  seat_.processor.set_mode({.observer = this});
  for (const Crowd& crowd : crowds) {
    for (const Wait* wait : crowd.waits) {
      if (wait->kind == Wait::Kind::kLoop)
        waiters_.insert({{wait->block, wait->warp}, {wait->lanes, wait->loop, &crowd}});
    }
  }
}

void Experiments::stopped(const engine::Block& block, uint32_t warp, const engine::Part& part) {
  if (released_ != nullptr) return;
  const abi::KernelInfo& info = block.grid().info();
  const abi::Stop& stop = part.stop(info);
  const bool exited = stop.kind == abi::Stop::Kind::kExit;
  const LaneMask remaining = exited ? 0 : part.header().active | part.pending_lanes(info);
  for (auto [entry, end] = waiters_.equal_range({&block, warp}); entry != end; ++entry) {
    const Waiter& waiter = entry->second;
    const bool moved_on =
        !exited && (part.header().active & waiter.lanes) != 0 && !info.encloses(waiter.loop, stop.loop);
    if (moved_on || (part.lanes & ~remaining & waiter.lanes) != 0) released_ = waiter.crowd;
  }
}

void Experiments::begin() { deadline_ = Clock::now() + kTimeForEach; }

void Experiments::run_until(Goal goal) {
  const uint64_t turns_each = goal == Goal::kRelease ? kTurnsForARelease : kTurnsForAStep;
  dispatcher_.stir();
  uint64_t progress = dispatcher_.progress();
  uint64_t patience = 0;
  for (uint64_t turns = 0; goal == Goal::kQuiet || released_ == nullptr; ++turns) {
    if (pause_.has_posted_work()) dispatcher_.stir();
    pause_.run_posted_work();
    if (std::exchange(progress, dispatcher_.progress()) != dispatcher_.progress()) patience = turns;
    // Every waiter gets its look at what has changed, however late it is.
    if (!has_time() && (released_ != nullptr || turns - patience > 2 * dispatcher_.parked().size())) return;
    if (turns - patience > turns_each * (dispatcher_.parked().size() + 128)) return;
    if (dispatcher_.assign(seat_.assignment)) {
      seat_.run_paused(dispatcher_);
    } else if (!dispatcher_.skip_time()) {
      return;
    }
  }
}

const Crowd* Experiments::part_lanes() {
  begin();
  pause_.machine().lockstep = false;
  for (const auto& cluster : dispatcher_.parked()) {
    for (engine::Block& block : cluster->blocks()) block.release_all_pending_lanes();
  }
  run_until(Goal::kRelease);
  return released_;
}

engine::Grid* Experiments::find_grid(uint64_t serial) {
  const auto found = std::ranges::find(dispatcher_.grids(), serial, &engine::Grid::serial);
  return found == dispatcher_.grids().end() ? nullptr : &*found;
}

Experiments::Admission Experiments::admit_blocks(uint64_t grid_serial) {
  begin();
  Admission admission;
  engine::Grid* grid = find_grid(grid_serial);
  if (grid == nullptr) return admission;
  gpu::Scheduler& scheduler = *grid->scheduler;
  const uint64_t unit = grid->cluster_size().volume();
  const uint64_t fit = scheduler.placed(grid->id) - grid->finished;
  const uint64_t most = fit + kMostThreadsAdmitted / round_up(grid->launch.needs.threads, kWarpSize);
  uint64_t limit = fit;
  for (; grid != nullptr && scheduler.placed(grid->id) < grid->blocks(); grid = find_grid(grid_serial)) {
    if (!has_time() || limit >= most) break;
    const uint64_t resident = scheduler.placed(grid->id) - grid->finished;
    if (resident >= limit) {
      admission.too_few = limit;
      const uint64_t step = (limit - fit) * dispatcher_.parked().size() > kTurnsForExactness ? limit - fit : 1;
      limit = std::min(limit + round_up(step, unit), resident + grid->blocks() - scheduler.placed(grid->id));
    }
    scheduler.force(grid->id, limit - resident);
    run_until(Goal::kQuiet);
  }
  run_until(Goal::kRelease);
  grid = find_grid(grid_serial);
  admission.all_tried = grid == nullptr || scheduler.placed(grid->id) == grid->blocks();
  if (admission.all_tried) admission.enough = limit;
  if (!admission.all_tried && released_ == nullptr) try_last_block(*grid);
  admission.released = released_;
  return admission;
}

// The grid is too large to admit, and the block that all the others wait for is most often the last.
void Experiments::try_last_block(engine::Grid& grid) {
  const uint64_t unit = grid.cluster_size().volume();
  engine::Assignment last{
      .grid = &grid, .now = dispatcher_.now(), .batch = {grid.blocks() - unit, std::vector<gpu::SmId>(unit)}};
  last.carry_out(seat_.processor);
  run_until(Goal::kRelease);
}

Experiments::Reordering Experiments::run_queued_work() {
  begin();
  const auto can_try = [](const device::QueuedOperation& operation) {
    return operation.kind != device::QueuedOperation::Kind::kCallback && !operation.repeats_running_kernel;
  };
  while (has_time()) {
    const std::vector<device::QueuedOperation> queued = context_.queues().queued();
    const auto next = std::ranges::find_if(queued, can_try);
    if (next == queued.end()) break;
    Reordering tried{.operation = *next, .kernel = next->launch == nullptr ? "" : next->launch->program->origin().name};
    const size_t grids = dispatcher_.grids().size();
    context_.queues().start_now(next->serial);
    if (dispatcher_.grids().size() > grids) {
      const engine::Grid& grid = dispatcher_.grids().back();
      grid.scheduler->force(grid.id, context_.gpu().sms * grid.cluster_size().volume());
    }
    run_until(Goal::kRelease);
    tried.released = released_;
    if (released_ != nullptr) return tried;
  }
  return {};
}

}  // namespace gridlock::hang
