#include "engine/dispatcher.h"

#include <algorithm>

#include "engine/device_runtime.h"

namespace gridlock::engine {
namespace {

// Long enough to hide the lock, short enough to share the work evenly.
constexpr uint64_t kBatchNanoseconds = 30'000;
constexpr uint64_t kLargestBatch = 512;
constexpr uint64_t kWorkWorthSharing = 20'000;
constexpr unsigned kSchedulersPerSm = 4;
constexpr uint64_t kTicksBetweenLaunches = 8000;  // some 4 microseconds
// A skip overshoots a deadline by at most one part in so many of the wait, and never wraps a 32-bit clock unseen.
// Each skip costs every waiting warp a turn, so a crowd of them gets fewer.
constexpr uint64_t kFinestSkips = 64;
constexpr uint64_t kCoarsestSkips = 4;
constexpr uint64_t kWarpsTimesParts = 16384;
constexpr uint64_t kLongestSkip = uint64_t{1} << 30;

}  // namespace

Dispatcher::Dispatcher(const gpu::Gpu& gpu, unsigned threads)
    : threads_(threads), issue_slots_(gpu.sms * kSchedulersPerSm), gpu_(gpu) {}

void Dispatcher::send(Launch launch) {
  if (grids_.empty() && on_their_way_.empty()) return add(std::move(launch));
  // One that had to wait in its stream is still ahead of those that the host issued after it.
  const auto later = std::ranges::upper_bound(on_their_way_, launch.issued, {}, &Launch::issued);
  on_their_way_.insert(later, std::move(launch));
}

void Dispatcher::receive_next() {
  add(std::move(on_their_way_.front()));
  on_their_way_.pop_front();
}

void Dispatcher::receive_all() {
  while (!on_their_way_.empty()) receive_next();
}

gpu::Scheduler& Dispatcher::scheduler_for(const Launch& launch) {
  if (launch.partition) {
    // A partition that nothing else names any more has had its last grid.
    std::erase_if(schedulers_, [](const auto& entry) { return entry.first.second.use_count() == 1; });
  }
  return schedulers_.try_emplace({launch.tenant, launch.partition}, launch.partition ? *launch.partition : gpu_)
      .first->second;
}

void Dispatcher::add(Launch launch) {
  next_arrival_ = now_ + kTicksBetweenLaunches;
  if (unused_grids_.empty()) unused_grids_.emplace_back();
  grids_.splice(grids_.end(), unused_grids_, unused_grids_.begin());
  Grid& grid = grids_.back() = {.launch = std::move(launch), .serial = grids_added_++};
  ++progress_;
  programs_.insert(grid.launch.program);
  grid.scheduler = &scheduler_for(grid.launch);
  grid.id = grid.scheduler->add(
      {.needs = grid.launch.needs,
       .blocks = grid.blocks(),
       .cluster_blocks = grid.launch.cluster ? static_cast<uint32_t>(grid.cluster_size().volume()) : 0,
       .priority = grid.launch.priority,
       .cooperative = grid.launch.cooperative});
  slices_.follow(grids_);
  if (observer_ != nullptr) observer_->arrived(grid);
  tell_of_placements();
}

void Dispatcher::tell_of_placements() {
  if (observer_ == nullptr) return;
  for (Grid& grid : grids_) {
    const uint64_t first = std::exchange(grid.told, grid.scheduler->placed(grid.id));
    if (grid.told > first) observer_->placed(grid, grid.scheduler->last_placed(grid.id, grid.told - first));
  }
}

void Dispatcher::abort(unsigned tenant, abi::Fault fault) {
  receive_all();
  const auto is_affected = [&](const Grid& grid) { return grid.launch.tenant == tenant; };
  for (Grid& grid : grids_) {
    if (is_affected(grid) && !grid.fault) grid.fault = fault;
  }
  // Finishing one grid may finish others.
  const auto can_finish = [&](const Grid& grid) { return is_affected(grid) && grid.fault && grid.assignments == 0; };
  for (auto grid = grids_.begin(); (grid = std::ranges::find_if(grids_, can_finish)) != grids_.end();)
    finish_if_over(*grid);
}

uint64_t Dispatcher::unstarted(const Grid& grid) {
  if (grid.fault) return 0;
  uint64_t count = grid.scheduler->placed(grid.id) - grid.taken;
  for (const Batch& batch : grid.returned) count += batch.sms.size();
  return count;
}

bool Dispatcher::has_unstarted() const {
  return std::ranges::any_of(grids_, [&](const Grid& grid) { return unstarted(grid) > 0; });
}

// Threads that shared short turns would spend their time at the lock.
bool Dispatcher::has_cluster_for_thread() const {
  return has_eager_cluster() && (resumed_ == 0 || recent_work_ > kWorkWorthSharing);
}

bool Dispatcher::is_worth_another_thread() const {
  return has_cluster_for_thread() || std::ranges::any_of(grids_, [&](const Grid& grid) {
           return unstarted(grid) * grid.program().nanoseconds_per_block > kBatchNanoseconds;
         });
}

bool Dispatcher::is_idle() const { return !parked_.empty() && on_their_way_.empty() && has_settled(); }

// Goes on to the next context's slice while this one has nothing left to do. It must first have stopped altogether.
bool Dispatcher::find_slice_with_work() {
  if (!slices_.is_contended()) return true;
  if (!has_eager_cluster() && !has_unstarted()) return false;
  const auto can_start = [&](const Grid& grid) { return slices_.allows(grid) && unstarted(grid) > 0; };
  while (slices_.has_expired() ||
         !(std::ranges::any_of(grids_, can_start) || (has_eager_cluster() && slices_.has_eager(parked_)))) {
    if (assignments_ > 0) return false;
    slices_.pass_on(grids_);
  }
  return true;
}

// New blocks and parked ones take turns, so that neither kind starves the other.
bool Dispatcher::assign(Assignment& assignment) {
  while (!on_their_way_.empty() && (now_ >= next_arrival_ || has_settled())) receive_next();
  if (!find_slice_with_work()) return false;
  const auto resume = [&] { return has_cluster_for_thread() && assign_next_parked(assignment); };
  const bool had_first_go = parked_first_;
  if (had_first_go && resume()) return true;
  if (!assign_unstarted(assignment)) return !had_first_go && resume();
  parked_first_ = true;
  return true;
}

bool Dispatcher::assign_next_parked(Assignment& assignment) {
  const auto next = std::ranges::find_if(parked_, [&](const auto& cluster) { return slices_.allows(cluster->grid()); });
  if (next == parked_.end()) return false;
  parked_first_ = false;
  assign_parked(assignment, next - parked_.begin());
  return true;
}

void Dispatcher::hand_out(Assignment& assignment, Grid& grid) {
  assignment.grid = &grid;
  assignment.now = now_;
  assignment.itemised = observer_ != nullptr;
  ++grid.assignments;
  ++assignments_;
}

void Dispatcher::assign_parked(Assignment& assignment, size_t index) {
  assignment.resumed = std::move(parked_[index]);
  parked_.erase(parked_.begin() + index);
  ++resumed_;
  hand_out(assignment, assignment.resumed->grid());
}

bool Dispatcher::assign_unstarted(Assignment& assignment) {
  // The grid that has had the fewest blocks goes first, so that a long one does not hold up those beside it.
  Grid* chosen = nullptr;
  for (Grid& grid : grids_) {
    if (slices_.allows(grid) && unstarted(grid) > 0 && (chosen == nullptr || grid.taken < chosen->taken))
      chosen = &grid;
  }
  if (chosen == nullptr) return false;
  Grid& grid = *chosen;
  hand_out(assignment, grid);

  // Blocks that wait for their neighbours would all park behind the first one of another thread's batch.
  const uint64_t unit = grid.cluster_size().volume();
  const uint64_t wanted =
      grid.program().polls() && threads_ > 1 ? 1 : kBatchNanoseconds / grid.program().nanoseconds_per_block;
  const uint64_t count =
      round_up(std::clamp<uint64_t>(std::min(wanted, unstarted(grid) / threads_), 1, kLargestBatch), unit);
  Batch& batch = assignment.batch;
  if (grid.returned.empty()) {
    batch.first = std::exchange(grid.taken, grid.taken + count);
    batch.sms.resize(count);
    grid.scheduler->take(grid.id, batch.sms);
    return true;
  }
  Batch& rest = grid.returned.front();
  const auto end = rest.sms.begin() + std::min(count, rest.sms.size());
  batch = {rest.first, {rest.sms.begin(), end}};
  rest.first += batch.sms.size();
  rest.sms.erase(rest.sms.begin(), end);
  if (rest.sms.empty()) grid.returned.erase(grid.returned.begin());
  return true;
}

void Dispatcher::complete(Assignment& assignment) {
  Grid& grid = *assignment.grid;
  if (grid.launch.runtime && grid.launch.runtime->flush()) ++progress_;
  --grid.assignments;
  --assignments_;
  if (assignment.was_resumed) --resumed_;
  if (!grid.fault) grid.fault = assignment.fault;
  if (observer_ != nullptr) observer_->ended(grid, assignment.efforts);
  if (!grid.fault) book(assignment);
  tell_of_placements();
  assignment.parked.clear();
  assignment.ended.reset();
  assignment.fault.reset();
  assignment.batch.sms.clear();
  finish_if_over(grid);
}

void Dispatcher::book(Assignment& assignment) {
  Grid& grid = *assignment.grid;
  const Turn& turn = assignment.turn;
  if (!assignment.batch.sms.empty()) grid.returned.push_back(assignment.batch);
  if (assignment.nanoseconds_per_block != 0) grid.program().nanoseconds_per_block = assignment.nanoseconds_per_block;
  for (auto& cluster : assignment.parked) park(std::move(cluster));

  const uint64_t finished_before = grid.finished;
  if (!assignment.retired.empty()) grid.scheduler->retire(grid.id, assignment.retired);
  grid.finished += assignment.retired.size();
  grid.end_time = std::max(grid.end_time, assignment.end_time);
  for (const Block& block : assignment.ended ? assignment.ended->blocks() : std::span<Block>()) {
    grid.scheduler->retire(grid.id, std::array{block.sm()}, block.exits_reported);
    ++grid.finished;
    grid.end_time = std::max(grid.end_time, block.latest_clock());
    parked_first_ = true;  // one that has ended may have released the next
  }
  exits_may_count_ |= grid.finished != finished_before;
  if (!assignment.was_resumed || assignment.ended) ++progress_;

  quiet_turns_ = turn.moved || turn.behind ? 0 : quiet_turns_ + 1;
  slices_.spend(turn);
  if (assignment.was_resumed) recent_work_ = (3 * recent_work_ + turn.work) / 4;
  restless_ |= turn.restless;
  if (!turn.moved) return;
  moved_ = true;
  skipped_ = 0;
  // The least time that the work can have taken: a deadline that comes late harms no program, and an early one may.
  const uint64_t warps = (grid.taken - finished_before + parked_.size()) * grid.program().warps();
  now_ += turn.work / std::clamp<uint64_t>(warps, 1, issue_slots_);
}

void Dispatcher::park(std::unique_ptr<Cluster> cluster) {
  const Grid& grid = cluster->grid();
  for (Block& block : cluster->blocks()) {
    const uint32_t exited = grid.program().warps() - block.live_warps();
    if (exited > block.exits_reported) {
      grid.scheduler->warps_exited(grid.id, block.sm(), exited - block.exits_reported, block.exits_reported);
    }
    block.exits_reported = exited;
  }
  parked_.push_back(std::move(cluster));
}

void Dispatcher::finish_if_over(Grid& grid) {
  if (grid.assignments > 0 || (!grid.fault && grid.finished < grid.blocks())) return;
  if (grid.fault) std::erase_if(parked_, [&](const auto& cluster) { return &cluster->grid() == &grid; });
  grid.scheduler->remove(grid.id);
  now_ = std::max(now_, grid.end_time);
  ++progress_;
  stir();
  const auto finished = std::move(grid.launch.finished);
  const std::optional<abi::Fault> fault = grid.fault;
  unused_grids_.splice(unused_grids_.begin(), grids_,
                       std::ranges::find(grids_, &grid, [](Grid& other) { return &other; }));
  slices_.follow(grids_);
  if (grids_.empty()) exits_may_count_ = false;
  finished(fault);
  tell_of_placements();
  if (grids_.empty() && !on_their_way_.empty()) receive_next();
}

bool Dispatcher::notice_exits() {
  if (!std::exchange(exits_may_count_, false)) return false;
  for (auto& [user, scheduler] : schedulers_) scheduler.notice_exits();
  tell_of_placements();
  return has_unstarted();
}

bool Dispatcher::skip_time() {
  uint64_t wake = kNever;
  uint64_t warps = 0;
  for (const auto& cluster : parked_) {
    wake = std::min(wake, cluster->wake);
    warps += cluster->grid().program().warps();
  }
  if (wake == kNever) return false;
  const uint64_t parts = std::clamp(kWarpsTimesParts / warps, kCoarsestSkips, kFinestSkips);
  const uint64_t step = std::max(wake - std::min(wake, now_), std::min(skipped_ / parts, kLongestSkip));
  now_ += step;
  skipped_ += step;
  stir();
  return true;
}

}  // namespace gridlock::engine
