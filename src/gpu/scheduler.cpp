#include "gpu/scheduler.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "gpu/attributes.h"
#include "gpu/cluster_plan.h"
#include "gpu/topology.h"
#include "support/numbers.h"

namespace gridlock::gpu {

void Scheduler::Grid::append(std::span<const SmId> sms) {
  // Dropping the taken half keeps the list no longer than twice what is resident.
  if (taken > untaken.size() / 2) {
    untaken.erase(untaken.begin(), untaken.begin() + static_cast<ptrdiff_t>(taken));
    taken = 0;
  }
  untaken.insert(untaken.end(), sms.begin(), sms.end());
  placed += sms.size();
}

Scheduler::Scheduler(const Gpu& gpu)
    : gpu_(gpu),
      groups_(sm_groups(gpu)),
      order_(placement_order(gpu)),
      lone_sms_(lone_sms(gpu)),
      sms_(gpu.sms, Sm(gpu.arch)) {
  for (uint32_t slot = 0; slot < gpu.arch.blocks_per_sm; ++slot) {
    first_wave_.insert(first_wave_.end(), order_.begin(), order_.end());
  }
}

GridId Scheduler::add(const GridRequest& request) {
  start_accounting();
  const GridId id = new_grid(request);
  if (live_.size() == 1 && !grids_[id].has_clusters()) {
    place_alone(id);
    return id;
  }
  enqueue(id);
  if (next_in_line() == id) notice_all_exits();
  place_waiting();
  return id;
}

void Scheduler::take(GridId id, std::span<SmId> sms) {
  Grid& grid = grids_[id];
  assert(grid.taken + sms.size() <= grid.untaken.size());
  std::copy_n(grid.untaken.data() + grid.taken, sms.size(), sms.data());
  grid.taken += sms.size();
}

void Scheduler::retire(GridId id, std::span<const SmId> sms, uint32_t warps_already_exited) {
  if (warps_already_exited == 0) sms = sms.subspan(replace_in_place(id, sms));
  if (alone_) {
    vacated_.insert(vacated_.end(), sms.begin(), sms.end());
    return;
  }
  if (sms.empty()) return;
  Grid& grid = grids_[id];
  for (const SmId sm : sms) {
    sms_[sm].retire(id, warps_already_exited, grid.demand);
    sms_[sm].notice_exits();
  }
  grid.resident -= sms.size();
  // The H100 looks only at those SMs, but again once the new blocks' warps have exited too. Looking everywhere stands
  // in for that: it lets a grid's own blocks in sooner than the hardware does, never later.
  if (next_in_line() == id) notice_exits_of(id);
  place_waiting();
}

void Scheduler::warps_exited(GridId id, SmId sm, uint32_t warps, uint32_t warps_already_exited) {
  start_accounting();
  sms_[sm].exit_warps(id, warps_already_exited, warps);
  grids_[id].has_unnoticed_exits = true;
}

void Scheduler::notice_exits() {
  if (alone_) return;
  notice_all_exits();
  place_waiting();
}

void Scheduler::remove(GridId id) {
  Grid& grid = grids_[id];
  const bool was_next = next_in_line() == id;
  if (grid.resident > 0) {
    for (Sm& sm : sms_) sm.retire_all(id, grid.demand);
  }
  if (grid.placed > 0) --started_;
  std::erase(waiting_, id);
  std::erase(live_, id);
  free_ids_.push_back(id);
  alone_.reset();
  if (was_next) notice_all_exits();
  place_waiting();
}

void Scheduler::force(GridId id, uint64_t blocks) {
  start_accounting();
  Grid& grid = grids_[id];
  const uint64_t whole_clusters =
      round_up(std::min(blocks, grid.unplaced()), std::max(grid.request.cluster_blocks, 1U));
  for (uint64_t i = 0; i < whole_clusters; ++i) place_on(id, order_[grid.placed % order_.size()]);
  if (grid.unplaced() == 0) std::erase(waiting_, id);
  place_waiting();
}

GridId Scheduler::new_grid(const GridRequest& request) {
  if (free_ids_.empty()) {
    free_ids_.push_back(grids_.size());
    grids_.emplace_back();
  }
  const GridId id = free_ids_.back();
  free_ids_.pop_back();
  live_.push_back(id);

  // The slot's last grid lends its lists' memory and, as programs repeat their launches, often its demand.
  Grid& grid = grids_[id];
  if (grid.demand.slots == 0 || grid.request.needs != request.needs ||
      grid.request.cluster_blocks != request.cluster_blocks) {
    grid.demand = demand_of(gpu_, request.needs, request.cluster_blocks);
  }
  grid.request = request;
  grid.placed = grid.taken = grid.resident = 0;
  grid.has_unnoticed_exits = false;
  grid.untaken.clear();
  return id;
}

void Scheduler::place_alone(GridId id) {
  Grid& grid = grids_[id];
  const size_t first_wave = std::min<uint64_t>(grid.request.blocks, sms_.size() * grid.demand.on_idle_sm);
  grid.append(std::span(first_wave_).first(first_wave));
  if (first_wave > 0) ++started_;
  if (grid.unplaced() > 0) enqueue(id);
  alone_ = Alone{id, first_wave};
  vacated_.clear();
}

void Scheduler::start_accounting() {
  if (!alone_) return;
  std::vector<uint32_t> resident(sms_.size(), alone_->first_wave / sms_.size());
  for (const SmId sm : std::span(order_).first(alone_->first_wave % sms_.size())) ++resident[sm];
  for (const SmId sm : vacated_) --resident[sm];
  for (size_t sm = 0; sm < sms_.size(); ++sm) {
    for (uint32_t block = 0; block < resident[sm]; ++block) admit(alone_->id, sm);
  }
  alone_.reset();
}

// The order of grids is decided here alone: by priority, then by arrival. A cooperative grid has the highest priority.
void Scheduler::enqueue(GridId id) {
  const auto priority = [this](GridId other) {
    const GridRequest& request = grids_[other].request;
    return request.cooperative ? greatest_priority(gpu_) : request.priority;
  };
  waiting_.insert(std::ranges::upper_bound(waiting_, priority(id), {}, priority), id);
}

bool Scheduler::may_start(const Grid& grid) const { return grid.placed > 0 || started_ < gpu_.arch.concurrent_kernels; }

std::optional<GridId> Scheduler::next_in_line() const {
  const auto next = std::ranges::find_if(waiting_, [this](GridId id) { return may_start(grids_[id]); });
  return next == waiting_.end() ? std::nullopt : std::optional(*next);
}

// A grid with blocks left keeps later ones, even if they would fit, off every SM that it could ever use.
void Scheduler::place_waiting() {
  std::span<const SmId> open = order_;
  for (size_t position = 0; position < waiting_.size();) {
    const GridId id = waiting_[position];
    const Grid& grid = grids_[id];
    if (!may_start(grid)) {
      ++position;
      continue;
    }
    const std::vector<SmId> sms = plan(grid, measure_room(grid, open));
    if (!grid.request.cooperative || sms.size() == grid.unplaced()) {
      for (const SmId sm : sms) place_on(id, sm);
    }
    if (grid.unplaced() == 0) {
      std::erase(waiting_, id);
      if (!waiting_.empty()) notice_all_exits();
      continue;
    }
    if (grid.request.cluster_blocks <= kSmsPerPair) return;
    open = lone_sms_;
    ++position;
  }
}

void Scheduler::place_on(GridId id, SmId sm) {
  if (grids_[id].placed == 0) ++started_;
  admit(id, sm);
  grids_[id].append(std::span(&sm, 1));
}

void Scheduler::admit(GridId id, SmId sm) {
  sms_[sm].admit(id, grids_[id].demand);
  ++grids_[id].resident;
}

// By SM: how many more of the grid's blocks it would take.
std::vector<uint32_t> Scheduler::measure_room(const Grid& grid, std::span<const SmId> open) const {
  std::vector<uint32_t> room(sms_.size());
  for (const SmId sm : open) room[sm] = sms_[sm].room(grid.demand);
  return room;
}

// The SMs of as many of the grid's next blocks as fit. Each goes to an SM with the most room, which on an idle GPU is
// breadth first.
std::vector<SmId> Scheduler::plan(const Grid& grid, const std::vector<uint32_t>& room) const {
  if (grid.has_clusters()) {
    const ClusterShape shape{.blocks = grid.request.cluster_blocks, .needs_pairs = grid.demand.on_idle_sm > 1};
    return plan_clusters(groups_, shape, room, grid.unplaced());
  }
  std::vector<SmId> sms;
  for (uint32_t level = std::ranges::max(room); level > 0; --level) {
    for (const SmId sm : order_) {
      if (room[sm] < level) continue;
      sms.push_back(sm);
      if (sms.size() == grid.unplaced()) return sms;
    }
  }
  return sms;
}

// The grid at the head of the line fits nowhere. So on an SM that it has to itself, a block that ends makes room for
// exactly one more, and no account changes. Returns how many of `sms` got a successor that way.
size_t Scheduler::replace_in_place(GridId id, std::span<const SmId> sms) {
  Grid& grid = grids_[id];
  if (waiting_.empty() || waiting_.front() != id || grid.has_unnoticed_exits || grid.request.cluster_blocks > 1)
    return 0;
  const auto is_shared = [&](SmId sm) { return !sms_[sm].holds_only(id); };
  const size_t unshared = started_ == 1 ? sms.size() : std::ranges::find_if(sms, is_shared) - sms.begin();
  // With others waiting, the last block takes the long way, which gives them their turn.
  const size_t count = std::min<uint64_t>(unshared, grid.unplaced() - (waiting_.size() > 1 ? 1 : 0));
  grid.append(sms.first(count));
  if (grid.unplaced() == 0) waiting_.clear();
  return count;
}

void Scheduler::notice_exits_of(GridId id) {
  if (!std::exchange(grids_[id].has_unnoticed_exits, false)) return;
  for (Sm& sm : sms_) sm.notice_exits(id);
}

void Scheduler::notice_all_exits() {
  for (const GridId id : live_) notice_exits_of(id);
}

}  // namespace gridlock::gpu
