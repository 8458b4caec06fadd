#pragma once

#include <vector>

#include "engine/last_writers.h"
#include "engine/observer.h"
#include "engine/output.h"
#include "gpu/gpu.h"
#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::engine {

// What all the threads that run blocks share, and may use without the engine's lock.
struct Machine {
  Machine(gpu::Gpu model, memory::AddressSpace& address_space, report::Sink& findings)
      : gpu(std::move(model)),
        memory(address_space),
        sink(findings),
        lockstep(!gpu.arch.independent_thread_scheduling) {}

  void report(const report::Finding& finding) const {
    if (!silent) sink.finding(finding);
  }

  template <class... Parameters>
  void tell(void (Observer::*event)(Parameters...), const std::type_identity_t<Parameters>&... arguments) const {
    for (Observer* observer : observers) {
      if (!silent) (observer->*event)(arguments...);
    }
  }

  void fall_silent() {
    tell(&Observer::run_ended);
    silent = true;
  }

  const gpu::Gpu gpu;
  memory::AddressSpace& memory;
  report::Sink& sink;
  Output output;
  LastWriters last_writers;
  // These change only while no block runs.
  std::vector<Observer*> observers;  // the standing ones
  Counter* counter = nullptr;        // one of them, if code is counted
  bool lockstep;
  bool silent = false;  // the run is over, and what follows is an experiment
};

}  // namespace gridlock::engine
