#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace gridlock::engine {

inline constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

// What came of giving some warps a turn. Times are in ticks of the GPU's clock.
struct Turn {
  bool moved = false;      // something other than waiting happened
  bool behind = false;     // a part that counts its polls has not yet used up the time that has passed
  bool has_more = false;   // a longer turn would be of use
  bool restless = false;   // a waiting part writes something new in each turn, which may be what another waits for
  uint32_t period = 0;     // the steps in which every waiting part looks at all that it watches
  uint64_t wake = kNever;  // when a part that waits for time to pass is next due
  uint64_t work = 0;       // ticks, summed over the warps

  void add(const Turn& later) {
    moved |= later.moved;
    behind = later.behind;
    has_more = later.has_more;
    restless |= later.restless;
    period = std::max(period, later.period);
    wake = later.wake;
    work += later.work;
  }
};

}  // namespace gridlock::engine
