#include "checks/block_order.h"

#include <algorithm>

#include "support/numbers.h"

namespace gridlock::checks {
namespace {

constexpr size_t kMostGroups = 1024;

Clock::Agent agent_in(const Task& task, uint32_t block, uint16_t actor, uint32_t warp) {
  return (task.first_block + block) << 16 | (actor * kWarpSize + warp);
}

}  // namespace

bool covers(const Clock& clock, const Task& task, const Record& record, unsigned lane) {
  if (clock.empty()) return false;
  if (task.is_over_in(clock)) return true;
  if (!task.program) return false;
  if (record.actor == kThreads && record.time < clock.time_of(agent_in(task, record.block, kWholeBlock, 0)))
    return true;
  const Clock::Times* times = clock.find(agent_in(task, record.block, record.actor, record.warp));
  return times != nullptr && record.time < (*times)[lane];
}

void BlockOrder::reset(const Task& task, uint32_t index, uint32_t threads) {
  task_ = &task;
  index_ = index;
  threads_ = threads;
  now_ = block_time_ = 0;
  if (std::exchange(has_views_, false)) {
    view_ = {};
    warps_.clear();
  }
  warps_.resize(divide_up(threads, kWarpSize));
  for (Warp& warp : warps_) warp.time = 0;
}

LaneMask BlockOrder::lanes_of(uint32_t warp) const {
  return low_bits(std::min(threads_ - warp * kWarpSize, kWarpSize));
}

Clock::Agent BlockOrder::agent(uint16_t actor, uint32_t warp) const { return agent_in(*task_, index_, actor, warp); }

View& BlockOrder::view_of(uint32_t warp, unsigned lane) {
  has_views_ = true;
  auto& lanes = warps_[warp].lanes;
  if (!lanes) lanes = std::make_unique<PerLane<View>>();
  return (*lanes)[lane];
}

bool BlockOrder::knows(uint32_t number, unsigned lane, const Task& their_task, const Record& record,
                       unsigned their_lane) const {
  const Warp& warp = warps_[number];
  if (&their_task == task_ && record.block == index_ && record.warp == number && their_lane == lane) {
    const auto queue = warp.queues.find(static_cast<Actor>(record.actor));
    if (queue != warp.queues.end() && record.time < queue->second.landed[lane]) return true;
  }
  const auto is_in = [&](const Clock& clock) { return covers(clock, their_task, record, their_lane); };
  return is_in(view_.known) || is_in(warp.view.known) || (warp.lanes && is_in((*warp.lanes)[lane].known)) ||
         (&their_task != task_ && is_in(task_->known));
}

// Adds what these lanes know and the rest of their warp may not.
void BlockOrder::pool(uint32_t number, LaneMask lanes, View& into) const {
  const Warp& warp = warps_[number];
  for (const unsigned lane : EachLane{warp.lanes ? lanes : 0}) into.join((*warp.lanes)[lane]);
  for (const auto& [actor, queue] : warp.queues) {
    Clock::Times landed{};
    for (const unsigned lane : EachLane{lanes}) landed[lane] = queue.landed[lane];
    into.known.raise(agent(actor, number), landed);
  }
}

void BlockOrder::synchronise() {
  block_time_ = ++now_;
  for (uint32_t number = 0; has_views_ && number < warps(); ++number) {
    pool(number, kAllLanes, view_);
    view_.join(std::exchange(warps_[number].view, {}));
    warps_[number].lanes.reset();
  }
}

void BlockOrder::synchronise_warp(uint32_t number, LaneMask members) {
  if ((lanes_of(number) & ~members) != 0) return take(number, members, share(number, members));
  Warp& warp = warps_[number];
  warp.time = ++now_;
  if (!has_views_) return;
  pool(number, kAllLanes, warp.view);
  warp.lanes.reset();
}

View BlockOrder::share(uint32_t number, LaneMask lanes) {
  View view = view_;
  view.join(warps_[number].view);
  pool(number, lanes, view);
  view.known.join(task_->known);
  if (block_time_ != 0) view.known.raise(agent(kWholeBlock, 0), block_time_);
  Clock::Times times;
  times.fill(warps_[number].time);
  ++now_;
  for (const unsigned lane : EachLane{lanes}) times[lane] = now_;
  view.known.raise(agent(kThreads, number), times);
  return view;
}

void BlockOrder::take(uint32_t number, LaneMask lanes, const View& view) {
  has_views_ = true;
  if ((lanes_of(number) & ~lanes) == 0) return warps_[number].view.join(view);
  for (const unsigned lane : EachLane{lanes}) view_of(number, lane).join(view);
}

void BlockOrder::fence(uint32_t number, LaneMask lanes, abi::Access access) {
  const size_t scopes = scopes_within(access.scope);
  for (size_t scope = 0; acquires(access.order) && scope < scopes; ++scope) {
    Clock seen_by_all = view_.seen[scope];
    seen_by_all.join(warps_[number].view.seen[scope]);
    take(number, lanes, {.known = seen_by_all});
    for (const unsigned lane : EachLane{warps_[number].lanes ? lanes : 0}) {
      View& view = view_of(number, lane);
      view.known.join(std::exchange(view.seen[scope], {}));
    }
  }
  for (const unsigned lane : EachLane{releases(access.order) ? lanes : 0}) {
    const Clock known = share(number, lane_bit(lane)).known;
    std::fill_n(view_of(number, lane).fenced.begin(), scopes, known);
  }
}

ByScope BlockOrder::published(uint32_t number, unsigned lane, abi::Order order) {
  ByScope clocks;
  if (releases(order)) {
    clocks.fill(share(number, lane_bit(lane)).known);
    return clocks;
  }
  const Warp& warp = warps_[number];
  for (size_t scope = 0; has_views_ && scope < kScopes; ++scope) {
    clocks[scope] = view_.fenced[scope];
    clocks[scope].join(warp.view.fenced[scope]);
    if (warp.lanes) clocks[scope].join((*warp.lanes)[lane].fenced[scope]);
  }
  return clocks;
}

void BlockOrder::commit(uint32_t warp, LaneMask lanes, Actor queue) {
  has_views_ = true;
  auto& groups = warps_[warp].queues[queue].groups;
  groups.push_front({lanes, ++now_});
  if (groups.size() > kMostGroups) groups.pop_back();
}

void BlockOrder::wait(uint32_t warp, LaneMask lanes, Actor queue, uint64_t left_pending) {
  has_views_ = true;
  auto& [groups, landed] = warps_[warp].queues[queue];
  for (const unsigned lane : EachLane{lanes}) {
    uint64_t later = 0;
    const auto latest = std::ranges::find_if(
        groups, [&](Queue::Group group) { return (group.lanes & lane_bit(lane)) != 0 && later++ == left_pending; });
    if (latest != groups.end()) landed[lane] = std::max(landed[lane], latest->time);
  }
}

Clock BlockOrder::completion(uint32_t warp, unsigned lane, uint16_t actor) {
  Clock::Times times{};
  times[lane] = ++now_;
  Clock clock;
  clock.raise(agent(actor, warp), times);
  return clock;
}

Clock BlockOrder::all_known() const {
  View all = view_;
  for (uint32_t number = 0; has_views_ && number < warps(); ++number) {
    all.join(warps_[number].view);
    pool(number, kAllLanes, all);
  }
  return all.known;
}

}  // namespace gridlock::checks
