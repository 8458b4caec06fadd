#pragma once

#include <vector>

#include "engine/last_writers.h"
#include "engine/output.h"
#include "gpu/gpu.h"
#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::engine {

// What all the threads that run blocks share, and may use without the engine's lock.
struct Machine {
  static constexpr uint64_t kDefaultHeapBytes = 8 << 20;

  Machine(gpu::Gpu model, unsigned devices, memory::AddressSpace& address_space, report::Sink& findings)
      : gpu(std::move(model)),
        memory(address_space),
        sink(findings),
        lockstep(!gpu.arch.independent_thread_scheduling),
        heap_limits(devices, kDefaultHeapBytes) {}

  void report(const report::Finding& finding) const {
    if (!silent) sink.finding(finding);
  }

  const gpu::Gpu gpu;
  memory::AddressSpace& memory;
  report::Sink& sink;
  Output output;
  LastWriters last_writers;
  // These change only while no block runs.
  bool lockstep;
  bool silent = false;  // the run is over, and what follows is an experiment
  std::vector<uint64_t> heap_limits;
};

}  // namespace gridlock::engine
