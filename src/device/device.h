#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "device/failure.h"
#include "device/limits.h"
#include "device/stream.h"

namespace gridlock::device {

class GraphMemory;
struct Pool;

// One GPU's state, beyond its memory and its work.
struct Device {
  // What a reset restores. Guarded by the engine's lock.
  struct State {
    Limits limits;
    unsigned flags = 0;         // hints, kept for the API
    unsigned cache_config = 0;  // likewise
    bool printf_ready = false;
    bool heap_ready = false;
    std::shared_ptr<Pool> default_pool;
    std::shared_ptr<Pool> current_pool;
    std::map<uint64_t, std::shared_ptr<Pool>> pooled;              // by the address of each live allocation
    std::map<uint64_t, std::shared_ptr<GraphMemory>> from_graphs;  // likewise
    uint64_t bytes_being_freed = 0;                                // by frees that still wait in a stream
  };

  StreamRef legacy_stream;
  State state;
  // A fault becomes sticky once the host has waited, so that what a program sees does not depend on timing.
  std::atomic<std::optional<abi::Fault>> seen_fault;

  void throw_if_faulted() const {
    if (const std::optional<abi::Fault> fault = seen_fault.load(std::memory_order_relaxed)) throw Faulted(*fault);
  }
};

}  // namespace gridlock::device
