#pragma once

#include <optional>

#include "engine/warp.h"

namespace gridlock::engine {

// The current phase of one of a block's hardware barriers. Whole warps arrive.
struct Barrier {
  struct Arrival {
    uint32_t warp;
    unsigned lane;
    uint32_t stop;
  };

  uint32_t warps = 0;    // that have arrived
  uint32_t threads = 0;  // that it waits for; 0: all that have not exited
  uint32_t votes = 0;
  uint64_t phase = 0;
  std::optional<Arrival> first;
  // Two arrivals at different instructions, where PTX demands the same.
  std::optional<std::pair<Arrival, Arrival>> mismatch;

  // Every part of the warp stands at this barrier.
  void arrive(const abi::KernelInfo& info, uint32_t number, const Warp& warp);
  [[nodiscard]] bool is_complete(uint32_t live_warps) const {
    return warps > 0 && (threads == 0 ? warps >= live_warps : warps * kWarpSize >= threads);
  }
};

}  // namespace gridlock::engine
