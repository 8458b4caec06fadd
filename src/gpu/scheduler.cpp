#include "gpu/scheduler.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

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
    : gpu_(gpu), groups_(sm_groups(gpu)), order_(placement_order(gpu)), sms_(gpu.sms, Sm(gpu.arch)) {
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
  grids_[id].holdings.resize(sms_.size());
  enqueue(id);
  notice_exits();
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
    if (exited_warps_ > 0) {
      for (const GridId other : live_) notice_exits_on(grids_[other], sm);
    }
    sms_[sm].release_warps(grid.demand, grid.holdings[sm], grid.demand.block.warps - warps_already_exited);
    sms_[sm].release_blocks(grid.demand, grid.holdings[sm], 1);
  }
  // The H100 looks only at those SMs, but again once the new blocks' warps have exited too. Looking everywhere stands
  // in for that: it lets a grid's own blocks in sooner than the hardware does, never later.
  if (next_in_line() == id) notice_exits_of(grid);
  place_waiting();
}

void Scheduler::warps_exited(GridId id, SmId sm, uint32_t warps) {
  start_accounting();
  grids_[id].holdings[sm].exited_warps += warps;
  grids_[id].exited_warps += warps;
  exited_warps_ += warps;
}

void Scheduler::notice_exits() {
  if (alone_) return;
  notice_all_exits();
  place_waiting();
}

void Scheduler::remove(GridId id) {
  Grid& grid = grids_[id];
  const bool was_next = next_in_line() == id;
  for (size_t sm = 0; sm < grid.holdings.size(); ++sm) {
    Holding& held = grid.holdings[sm];
    if (held.blocks == 0) continue;
    sms_[sm].release_warps(grid.demand, held, std::reduce(held.warps.begin(), held.warps.end()));
    sms_[sm].release_blocks(grid.demand, held, held.blocks);
  }
  exited_warps_ -= grid.exited_warps;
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
  for (uint64_t i = 0; i < whole_clusters; ++i) place_on(grid, order_[grid.placed % order_.size()]);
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
  grid.placed = grid.taken = grid.exited_warps = 0;
  grid.untaken.clear();
  grid.holdings.clear();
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
  Grid& grid = grids_[alone_->id];
  std::vector<uint32_t>& resident = room_;
  resident.assign(sms_.size(), alone_->first_wave / sms_.size());
  for (const SmId sm : std::span(order_).first(alone_->first_wave % sms_.size())) ++resident[sm];
  for (const SmId sm : vacated_) --resident[sm];
  grid.holdings.resize(sms_.size());
  for (size_t sm = 0; sm < sms_.size(); ++sm) {
    if (resident[sm] > 0) sms_[sm].admit(grid.demand, grid.holdings[sm], resident[sm]);
  }
  alone_.reset();
}

// The order of grids is decided here alone: by priority, then by arrival.
void Scheduler::enqueue(GridId id) {
  const auto priority = [this](GridId other) { return grids_[other].request.priority; };
  waiting_.insert(std::ranges::upper_bound(waiting_, priority(id), {}, priority), id);
}

bool Scheduler::may_start(const Grid& grid) const { return grid.placed > 0 || started_ < gpu_.arch.concurrent_kernels; }

std::optional<GridId> Scheduler::next_in_line() const {
  const auto next = std::ranges::find_if(waiting_, [this](GridId id) { return may_start(grids_[id]); });
  return next == waiting_.end() ? std::nullopt : std::optional(*next);
}

// Only the first grid in line places blocks, even if a later one's would fit.
void Scheduler::place_waiting() {
  while (const std::optional<GridId> id = next_in_line()) {
    Grid& grid = grids_[*id];
    if (enough_to_place(grid, measure_room(grid, room_))) {
      grid.has_clusters() ? place_clusters(grid) : place_blocks(grid);
    }
    if (grid.unplaced() > 0) return;
    std::erase(waiting_, *id);
    if (!waiting_.empty()) notice_all_exits();
  }
}

// Each block goes to an SM with the most room, which on an idle GPU is breadth first.
void Scheduler::place_blocks(Grid& grid) {
  for (uint32_t level = std::ranges::max(room_); level > 0; --level) {
    for (const SmId sm : order_) {
      if (room_[sm] < level) continue;
      place_on(grid, sm);
      if (grid.unplaced() == 0) return;
    }
  }
}

// A cluster takes the roomiest SMs of the group whose roomiest SMs are best, one block on each.
void Scheduler::place_clusters(Grid& grid) {
  const uint32_t size = grid.request.cluster_blocks;
  const auto rank = [this](std::vector<SmId>& group) {
    std::ranges::sort(group, {}, [this](SmId sm) { return std::pair(-int64_t{room_[sm]}, sm); });
  };
  const auto least_room = [&](const std::vector<SmId>& group) {
    return group.size() < size ? 0 : room_[group[size - 1]];
  };
  std::ranges::for_each(groups_, rank);
  while (grid.unplaced() > 0) {
    std::vector<SmId>& best = *std::ranges::max_element(groups_, {}, least_room);
    if (least_room(best) == 0) return;
    for (const SmId sm : std::span(best).first(size)) {
      place_on(grid, sm);
      --room_[sm];
    }
    rank(best);
  }
}

void Scheduler::place_on(Grid& grid, SmId sm) {
  if (grid.placed == 0) ++started_;
  sms_[sm].admit(grid.demand, grid.holdings[sm], 1);
  grid.append(std::span(&sm, 1));
}

// Fills in each SM's room, and returns how many blocks could be placed now: with clusters, only whole ones.
uint64_t Scheduler::measure_room(const Grid& grid, std::vector<uint32_t>& room) const {
  room.resize(sms_.size());
  for (size_t sm = 0; sm < sms_.size(); ++sm) room[sm] = sms_[sm].room(grid.demand, grid.holdings[sm]);
  if (!grid.has_clusters()) return std::accumulate(room.begin(), room.end(), uint64_t{0});

  const uint32_t size = grid.request.cluster_blocks;
  uint64_t blocks = 0;
  for (const std::vector<SmId>& group : groups_) {
    // An SM serves a cluster at most once, so only that much of its room counts.
    const auto usable_room = [&](uint32_t clusters) {
      return std::accumulate(group.begin(), group.end(), 0U,
                             [&](uint32_t sum, SmId sm) { return sum + std::min(room[sm], clusters); });
    };
    uint32_t clusters = usable_room(kUnlimited) / size;
    while (usable_room(clusters) < clusters * size) --clusters;
    blocks += clusters * size;
  }
  return blocks;
}

bool Scheduler::enough_to_place(const Grid& grid, uint64_t room) {
  return room > 0 && (!grid.request.cooperative || room >= grid.unplaced());
}

// The grid at the head of the line fits nowhere, so a block of its own that ends makes room for exactly one more, on
// the same SM, and no account changes. Returns how many of `sms` got a successor that way.
size_t Scheduler::replace_in_place(GridId id, std::span<const SmId> sms) {
  Grid& grid = grids_[id];
  if (waiting_.empty() || waiting_.front() != id || exited_warps_ > 0 || grid.has_clusters()) return 0;
  // With others waiting, the last block takes the long way, which gives them their turn.
  const size_t count = std::min<uint64_t>(sms.size(), grid.unplaced() - (waiting_.size() > 1 ? 1 : 0));
  grid.append(sms.first(count));
  if (grid.unplaced() == 0) waiting_.clear();
  return count;
}

void Scheduler::notice_exits_on(Grid& grid, SmId sm) {
  const uint32_t warps = std::exchange(grid.holdings[sm].exited_warps, 0);
  if (warps == 0) return;
  sms_[sm].release_warps(grid.demand, grid.holdings[sm], warps);
  grid.exited_warps -= warps;
  exited_warps_ -= warps;
}

void Scheduler::notice_exits_of(Grid& grid) {
  for (SmId sm = 0; grid.exited_warps > 0; ++sm) notice_exits_on(grid, sm);
}

void Scheduler::notice_all_exits() {
  if (exited_warps_ == 0) return;
  for (const GridId id : live_) notice_exits_of(grids_[id]);
}

}  // namespace gridlock::gpu
