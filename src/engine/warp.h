#pragma once

#include <boost/container/small_vector.hpp>

#include "engine/part.h"

namespace gridlock::engine {

struct Warp {
  boost::container::small_vector<Part, 1> parts;  // none once it has exited
  uint64_t clock = 0;
  // What the engine saw it do since it last stopped.
  uint64_t seen = 0;
  bool read_deadline = false;
  uint64_t points_passed = 0;  // in a seeded run
  // Lanes that have arrived at the cluster barrier's current phase, and those whose phase is over.
  LaneMask cluster_arrived = 0;
  LaneMask cluster_released = 0;

  [[nodiscard]] LaneMask live_lanes() const {
    LaneMask lanes = 0;
    for (const Part& part : parts) lanes |= part.lanes;
    return lanes;
  }

  // Makes ready the lanes at a meeting whose members have all come, with the values of those members.
  // Returns those lanes.
  LaneMask hold_meetings(const abi::KernelInfo& info);
  // Joins those of its parts in `state` that can be joined.
  void merge(const abi::KernelInfo& info, Part::State state);
};

}  // namespace gridlock::engine
