#include "engine/warp.h"

#include <algorithm>
#include <ranges>

namespace gridlock::engine {
namespace {

// Lanes meet if they wait at the same kind of instruction with the same mask, wherever in the code that is.
LaneMask lanes_that_can_meet(const Warp& warp, const abi::KernelInfo& info) {
  PerLane<std::pair<uint64_t, LaneMask>> wishes;
  LaneMask waiting = 0;
  for (const Part& part : warp.parts) {
    if (part.state != Part::State::kAtMeeting) continue;
    waiting |= part.lanes;
    for (const unsigned lane : EachLane{part.lanes}) wishes[lane] = {part.stop(info).meeting, part.row(info, 0)[lane]};
  }
  LaneMask ready = 0;
  while (waiting != 0) {
    const auto wish = wishes[first_lane(waiting)];
    LaneMask alike = 0;
    for (const unsigned lane : EachLane{waiting}) alike |= wishes[lane] == wish ? lane_bit(lane) : 0;
    if ((wish.second & warp.live_lanes() & ~alike) == 0) ready |= alike;
    waiting &= ~alike;
  }
  return ready;
}

}  // namespace

LaneMask Warp::hold_meetings(const abi::KernelInfo& info) {
  const LaneMask ready = lanes_that_can_meet(*this, info);
  if (ready == 0) return 0;
  for (const size_t index : std::views::iota(size_t{0}, parts.size())) {
    const LaneMask lanes = parts[index].lanes;
    if ((lanes & ready) != 0 && (lanes & ~ready) != 0) parts.push_back(parts[index].split_off(info, ~ready));
  }
  const LaneMask live = live_lanes();
  for (Part& part : parts) {
    if ((part.lanes & ready) == 0) continue;
    for (const unsigned lane : EachLane{part.lanes}) part.row(info, 0)[lane] &= live;
    for (const Part& other : parts) {
      if (&other == &part || (other.lanes & ready) == 0) continue;
      for (uint32_t row = 1; row < std::min(part.stop(info).rows, other.stop(info).rows); ++row) {
        for (const unsigned lane : EachLane{other.lanes}) part.row(info, row)[lane] = other.row(info, row)[lane];
      }
    }
    part.state = Part::State::kReady;
  }
  merge(info, Part::State::kReady);
  return ready;
}

void Warp::merge(const abi::KernelInfo& info, Part::State state) {
  for (size_t index = 0; index < parts.size(); ++index) {
    if (parts[index].state != state) continue;
    for (size_t other = parts.size(); --other > index;) {
      if (parts[index].try_merge(info, parts[other])) parts.erase(parts.begin() + other);
    }
  }
}

}  // namespace gridlock::engine
