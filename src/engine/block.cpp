// A block's memory, and how its warps take turns.
#include "engine/block.h"

#include <algorithm>
#include <cstring>

#include "engine/processor.h"
#include "engine/steering.h"

namespace gridlock::engine {
namespace {

using State = Part::State;

void advance(Dim3& place, Dim3 box) {
  if (++place.x < box.x) return;
  place.x = 0;
  if (++place.y < box.y) return;
  place.y = 0;
  ++place.z;
}

struct Layout {
  size_t shared;
  size_t local;
  size_t bytes;

  explicit Layout(const Grid& grid) {
    const size_t warps = grid.program().warps();
    shared = warps * grid.info().frame_bytes + abi::kSharedPadding;
    local = round_up(shared + grid.shared_end() + abi::kSharedPadding, Buffer::kAlignment);
    bytes = local + warps * kWarpSize * grid.info().local_bytes;
  }
};

}  // namespace

Block::Block(Cluster& cluster, Grid& grid) : cluster_(&cluster), grid_(&grid), memory_(Layout(grid).bytes) {
  std::ignore = adopt(grid);
}

bool Block::adopt(Grid& grid) {
  const Layout layout(grid);
  if (layout.bytes > memory_.size()) return false;
  grid_ = &grid;
  info_ = &grid.info();
  warp_count_ = grid.program().warps();
  frames_ = memory_.data();
  shared_ = frames_ + layout.shared;
  local_ = frames_ + layout.local;
  return true;
}

void Block::track_warps() {
  tracked_ = true;
  just_synchronised_ = false;
  barriers_ = {};
  if (warps_.size() != warp_count_) warps_ = std::vector<Warp>(warp_count_);
  const uint64_t threads = grid_->program().origin().block_size.volume();
  for (uint32_t number = 0; number < warp_count_; ++number) {
    Part& part = (warps_[number] = {}).parts.emplace_back();
    part.frame = home_frame(number);
    part.lanes = low_bits(std::min<uint64_t>(threads - number * kWarpSize, kWarpSize));
  }
}

uint64_t Block::advance_clock(uint32_t number, uint64_t now, uint64_t ticks) {
  uint64_t& clock = warp(number).clock;
  clock = std::max({clock, now, clock_floor_}) + ticks;
  latest_clock_ = std::max(latest_clock_, clock);
  return clock;
}

void Block::start(Processor& processor, Turn& turn) {
  live_warps_ = warp_count_;
  run_convoy(processor, turn, true, processor.quantum() * warp_count_);
}

size_t Block::start_each(Processor& processor, Turn& turn, Dim3 first, std::span<const gpu::SmId> sms,
                         uint64_t most_work) {
  const Dim3 box = grid_->launch.grid;
  const int64_t budget = processor.quantum() * warp_count_;
  assign(first, sms[0], processor.now());
  live_warps_ = warp_count_;
  processor.enter(*this, 0, budget);
  for (size_t started = 1;; ++started) {
    const abi::Outcome outcome = run_together(processor, true);
    if (outcome.any != 0 || tracked_ || started == sms.size() || turn.work > most_work) {
      end_convoy(processor, turn, outcome, budget);
      return started;
    }
    turn.work += budget - processor.budget;
    advance(place_, box);
    sm_ = sms[started];
    processor.enter_next(place_, sm_, budget);
  }
}

// All warps run in one call, and go on through each __syncthreads() at which they all stop.
inline abi::Outcome Block::run_together(Processor& processor, bool fresh) {
  abi::Outcome outcome = processor.run(frames_, 0, warp_count_, fresh);
  while (outcome.all == outcome.any && outcome.any < abi::kLanesPending && info().stops[outcome.any].whole_block &&
         processor.observer() == nullptr) {
    clock_floor_ = latest_clock_;
    processor.machine().tell(&Observer::block_synchronised, *this);
    outcome = processor.run(frames_, 0, warp_count_, false);
  }
  return outcome;
}

void Block::run_convoy(Processor& processor, Turn& turn, bool fresh, int64_t budget) {
  processor.enter(*this, 0, budget);
  end_convoy(processor, turn, run_together(processor, fresh), budget);
}

void Block::end_convoy(Processor& processor, Turn& turn, abi::Outcome outcome, int64_t budget) {
  turn.work += budget - processor.budget;
  if (outcome.any == 0 && processor.observer() == nullptr) {
    live_warps_ = 0;
    turn.moved = true;
    if (tracked_) std::ranges::for_each(warps_, [](Warp& warp) { warp.parts.clear(); });
    return;
  }

  const int64_t share = processor.budget / live_warps_;
  if (!tracked_) track_warps();
  for (uint32_t number = 0; number < warp_count_; ++number) {
    if (warps_[number].parts.empty()) continue;
    warps_[number].parts[0].budget = share;
    stopped(processor, turn, number, 0);
  }
}

// After a barrier that every warp waited at, each whole warp goes back to its own frame, and all can run as one again.
bool Block::form_convoy() {
  const auto can_join = [](const Warp& warp) {
    return warp.parts.empty() || (warp.parts.size() == 1 && warp.parts[0].state == State::kReady);
  };
  if (!std::ranges::all_of(warps_, can_join) ||
      std::ranges::any_of(barriers_, [](const Barrier& b) { return b.warps > 0; }))
    return false;
  for (uint32_t number = 0; number < warp_count_; ++number) {
    if (warps_[number].parts.empty()) {
      reinterpret_cast<abi::FrameHeader*>(home_frame(number))->stop = 0;
    } else if (Part& part = warps_[number].parts[0]; part.frame != home_frame(number)) {
      part.frame = static_cast<std::byte*>(std::memcpy(home_frame(number), part.frame, info().frame_bytes));
      part.own_frame = {};
    }
  }
  return true;
}

void Block::run_part(Processor& processor, Turn& turn, uint32_t number, size_t index) {
  Part& part = warps_[number].parts[index];
  processor.enter(*this, warps_[number].live_lanes() & ~part.lanes, part.budget);
  do {
    processor.run(part.frame, number, number + 1, false);
    turn.work += std::exchange(part.budget, processor.budget) - processor.budget;
  } while (stopped(processor, turn, number, index));
}

void Block::run_ready(Processor& processor, Turn& turn) {
  const uint32_t* order = processor.steering == nullptr ? nullptr : processor.steering->warp_order();
  for (bool ran = true; std::exchange(ran, false) && !finished();) {
    if (std::exchange(just_synchronised_, false) && order == nullptr && form_convoy()) {
      int64_t budget = 0;
      for (const Warp& warp : warps_) budget += warp.parts.empty() ? 0 : warp.parts[0].budget;
      run_convoy(processor, turn, false, budget);
      ran = true;
      continue;
    }
    for (uint32_t next = 0; next < warp_count_ && !just_synchronised_; ++next) {
      const uint32_t number = order == nullptr ? next : order[next];
      auto& parts = warps_[number].parts;
      const auto ready = std::ranges::find(parts, State::kReady, &Part::state);
      if (ready == parts.end()) continue;
      run_part(processor, turn, number, ready - parts.begin());
      ran = true;
    }
  }
}

void Block::resume(Processor& processor, Turn& turn) {
  if (finished()) return;
  for (Warp& warp : warps_) {
    if (warp.parts.size() > 1) warp.merge(info(), State::kYielded);
    for (Part& part : warp.parts) {
      if (part.state != State::kYielded) continue;
      if (part.pace == Part::Pace::kPaced && warp.clock > processor.now() && processor.keeps_time()) {
        turn.wake = std::min(turn.wake, warp.clock);
        continue;
      }
      part.state = State::kReady;
      part.budget = processor.quantum();
    }
  }
  run_ready(processor, turn);
}

}  // namespace gridlock::engine
