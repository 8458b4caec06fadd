#pragma once

#include <atomic>
#include <optional>

#include "device/failure.h"
#include "device/limits.h"
#include "device/stream.h"

namespace gridlock::device {

// What CUDA calls a context: one user of a GPU, with streams, memory, variables and limits of its own.
struct Tenant {
  // What a reset restores. Guarded by the engine's lock.
  struct State {
    Limits limits;
    unsigned flags = 0;         // hints, kept for the API
    unsigned cache_config = 0;  // likewise
    bool printf_ready = false;
    bool heap_ready = false;
  };

  StreamRef legacy_stream;
  State state;
  bool vacant = false;  // destroyed, so the next new one may have its number
  // A fault becomes sticky once the host has waited, so that what a program sees does not depend on timing.
  std::atomic<std::optional<abi::Fault>> seen_fault;

  void throw_if_faulted() const {
    if (const std::optional<abi::Fault> fault = seen_fault.load(std::memory_order_relaxed)) throw Faulted(*fault);
  }
};

}  // namespace gridlock::device
