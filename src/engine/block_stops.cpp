// What a block does when one of its parts stops.
#include <algorithm>

#include "abi/meetings.h"
#include "engine/block.h"
#include "engine/cluster.h"
#include "engine/fault.h"
#include "engine/processor.h"
#include "engine/steering.h"

namespace gridlock::engine {
namespace {

using State = Part::State;
using Pace = Part::Pace;
using Kind = abi::Stop::Kind;

// About what a load from another SM's store takes.
constexpr uint64_t kPollTicks = 400;
constexpr uint32_t kRestlessSteps = 8;

uint64_t hash_exit_state(const Part& part, const abi::Loop& loop) {
  const LaneMask active = part.header().active;
  uint64_t hash = active;
  for (const uint32_t index : loop.exits.carried) {
    const abi::Loop::Carried& carried = loop.carried[index];
    const LaneMask lanes = carried.slot.lanes == kWarpSize ? 1 : active;
    for (const unsigned lane : EachLane{lanes}) hash = mix(hash, part.value(carried, lane));
  }
  return hash;
}

bool writes_news(const abi::KernelInfo& info, const abi::Loop& loop) {
  return std::ranges::any_of(loop.writes, [&](const abi::Loop::Write& write) {
    const abi::Site& site = info.sites[write.site];
    const bool only_polls = std::ranges::count(loop.exits.sites, write.site) > 0;
    return site.access.space != abi::Space::kLocal && !only_polls &&
           !(write.value.carried.empty() && write.value.sites.empty());
  });
}

Pace judge_pace(Part& part, const abi::Loop& loop) {
  const uint64_t read = mix(std::exchange(part.seen, 0), part.header().stop);
  const bool same_reads = part.reads.add(read);
  const bool repeats = part.everything.add(mix(read, hash_exit_state(part, loop)));
  const bool timed = std::exchange(part.read_deadline, false);
  if (loop.polls && same_reads && (timed || !repeats)) return Pace::kPaced;
  if (!repeats) return Pace::kBusy;
  return loop.polls || loop.exits.sites.empty() ? Pace::kWaiting : Pace::kIdling;
}

}  // namespace

bool Block::stopped(Processor& processor, Turn& turn, uint32_t number, size_t index) {
  Warp& warp = warps_[number];
  Part& part = warp.parts[index];
  const bool exited = info().stops.size() == 1 || part.header().stop == 0;
  if (exited) part.header().stop = 0;
  const abi::Stop& stop = part.stop(info());
  part.seen += std::exchange(warp.seen, 0);
  part.read_deadline |= std::exchange(warp.read_deadline, false);
  if (stop.kind == Kind::kPreempt) return preempted(processor, turn, number, index);
  if (processor.observer() != nullptr) processor.observer()->stopped(*this, number, part);

  if (exited) {
    warp.parts.erase(warp.parts.begin() + index);
    turn.moved = true;
  } else {
    part.lanes = part.header().active | part.pending_lanes(info());
    if (stop.kind == Kind::kYield) {
      yielded(processor, turn, number, index);
    } else {
      turn.moved |= part.last_loop == abi::kNoLoop || !info().encloses(part.last_loop, stop.loop);
      blocked(processor, number, index);
    }
  }
  settle(processor.machine(), number);
  return false;
}

bool Block::preempted(Processor& processor, Turn& turn, uint32_t number, size_t index) {
  Part& part = warps_[number].parts[index];
  const Steering::Verdict verdict = processor.steering->at_point(*this, number, part);
  if (verdict == Steering::Verdict::kGoOn) return true;
  turn.moved = true;
  part.lanes = part.header().active | part.pending_lanes(info());
  part.state = State::kHeld;
  if (verdict == Steering::Verdict::kHoldLanes) release_pending_lanes(number, index);
  settle(processor.machine(), number);  // lanes may have exited on the way here
  return false;
}

void Block::yielded(Processor& processor, Turn& turn, uint32_t number, size_t index) {
  Warp& warp = warps_[number];
  Part& part = warp.parts[index];
  const uint32_t loop_number = part.stop(info()).loop;
  const abi::Loop& loop = info().loops[loop_number];
  const Pace before = std::exchange(part.pace, judge_pace(part, loop));
  part.state = State::kYielded;
  part.last_loop = loop_number;
  if (loop.polls) turn.work += kPollTicks;

  if (part.pace == Pace::kPaced) {
    // A loop that counts its tries must not run out of them faster than time passes for those it waits for.
    advance_clock(number, before == Pace::kPaced ? 0 : processor.now(), kPollTicks);
    const bool due = warp.clock <= processor.now();
    turn.behind |= due;
    turn.has_more |= due;
    if (!due) turn.wake = std::min(turn.wake, warp.clock);
  } else if (part.pace != Pace::kWaiting) {
    turn.moved = true;
    turn.has_more |= part.pace == Pace::kBusy;
  } else {
    const bool restless = writes_news(info(), loop);
    turn.restless |= restless;
    turn.period = std::max({turn.period, part.everything.period(), restless ? kRestlessSteps : 0});
  }

  // Lanes that still leave the loop one by one will soon be together again, and are not worth parting.
  const bool nobody_left = std::exchange(part.last_active, part.header().active) == part.header().active;
  const bool holds_others = part.lanes != part.header().active && loop.may_split();
  if (holds_others && nobody_left && (loop.cooperates || part.pace != Pace::kBusy) && !processor.in_lockstep()) {
    release_pending_lanes(number, index);
  }
}

void Block::release_pending_lanes(uint32_t number, size_t index) {
  auto& parts = warps_[number].parts;
  parts.push_back(parts[index].split_off(info(), ~parts[index].header().active));
  parts.back().state = State::kReady;
}

void Block::release_all_pending_lanes() {
  for (uint32_t number = 0; !finished() && number < warp_count_; ++number) {
    for (size_t index = 0, count = warps_[number].parts.size(); index < count; ++index) {
      const Part& part = warps_[number].parts[index];
      if (part.state != State::kYielded || part.lanes == part.header().active) continue;
      if (info().loops[part.stop(info()).loop].may_split()) release_pending_lanes(number, index);
    }
  }
}

void Block::blocked(const Processor& processor, uint32_t number, size_t index) {
  Warp& warp = warps_[number];
  if (warp.parts[index].lanes != warp.parts[index].header().active) {
    if (processor.in_lockstep()) throw lanes_left_behind(*this, number, warp.parts[index]);
    release_pending_lanes(number, index);
  }
  Part& part = warp.parts[index];
  const abi::Stop& stop = part.stop(info());
  if (stop.kind == Kind::kMeet) {
    part.state = State::kAtMeeting;
  } else if (stop.barrier.kind == abi::BarrierKind::kClusterArrive) {
    warp.cluster_arrived |= part.lanes;
    processor.machine().tell(&Observer::cluster_barrier_reached, *this, number, part);
    cluster_->note_barrier_use();
  } else if (stop.barrier.kind == abi::BarrierKind::kClusterWait) {
    part.state = State::kInClusterBarrier;
    cluster_->note_barrier_use();
  } else {
    part.header().barrier_id %= abi::kBarrierIds;
    part.state = State::kAtBarrier;
  }
}

// Any stop, an exit too, may be what the rest of the warp or the block was waiting for.
void Block::settle(const Machine& machine, uint32_t number) {
  Warp& warp = warps_[number];
  if (warp.parts.empty()) {
    --live_warps_;
    for (uint32_t id = 0; id < barriers_.size(); ++id) release_if_complete(machine, id);
    return;
  }
  if (std::ranges::count(warp.parts, State::kAtMeeting, &Part::state) > 0) hold_meetings(machine, number);
  const uint32_t id = warp.parts[0].header().barrier_id;
  const auto is_there = [&](const Part& part) {
    return part.state == State::kAtBarrier && part.header().barrier_id == id;
  };
  if (std::ranges::all_of(warp.parts, is_there)) arrive(machine, number);
}

void Block::hold_meetings(const Machine& machine, uint32_t number) {
  Warp& warp = warps_[number];
  PerLane<uint64_t> members;
  LaneMask ordering = 0;
  for (const Part& part : warp.parts) {
    if (machine.observers.empty() || part.state != State::kAtMeeting) continue;
    if (abi::orders_memory(info().positions[part.stop(info()).position])) ordering |= part.lanes;
    for (const unsigned lane : EachLane{part.lanes}) members[lane] = part.row(info(), 0)[lane];
  }
  ordering &= warp.hold_meetings(info());
  if (ordering != 0) machine.tell(&Observer::met, *this, number, ordering, members);
}

void Block::arrive(const Machine& machine, uint32_t number) {
  Warp& warp = warps_[number];
  const uint32_t id = warp.parts[0].header().barrier_id;
  barriers_[id].arrive(info(), number, warp);
  if (barriers_[id].threads != 0) machine.tell(&Observer::barrier_reached, *this, number, id);
  for (Part& part : warp.parts) {
    part.state = part.stop(info()).barrier.kind == abi::BarrierKind::kArrive ? State::kReady : State::kInBarrier;
  }
  if (warp.parts.size() > 1) warp.merge(info(), warp.parts[0].state);
  release_if_complete(machine, id);
}

void Block::release_if_complete(const Machine& machine, uint32_t id) {
  Barrier& barrier = barriers_[id];
  if (!barrier.is_complete(live_warps_)) return;
  if (barrier.mismatch) {
    const auto culprit = [&](const Barrier::Arrival& arrival) {
      return Culprit{*this, arrival.warp, arrival.lane, info().stops[arrival.stop].position};
    };
    throw barrier_at_two_places(culprit(barrier.mismatch->first), culprit(barrier.mismatch->second));
  }
  uint32_t waiting = 0;
  for (Warp& warp : warps_) {
    for (Part& part : warp.parts) {
      if (part.state != State::kInBarrier || part.header().barrier_id != id) continue;
      part.state = State::kReady;
      part.header().barrier_votes = barrier.votes;
      waiting |= 1U << (&warp - warps_.data());
    }
  }
  if (barrier.threads == 0) {
    machine.tell(&Observer::block_synchronised, *this);
  } else {
    machine.tell(&Observer::barrier_released, *this, id, waiting);
  }
  just_synchronised_ = barrier.threads == 0;
  clock_floor_ = latest_clock_;
  barrier = {.phase = barrier.phase + 1};
}

}  // namespace gridlock::engine
