#pragma once

#include <cfenv>

#include "engine/dispatcher.h"

namespace gridlock::engine {

// What a thread takes while it runs blocks.
struct Seat {
  explicit Seat(Machine& machine) : processor(machine) {}

  // Carries out what `dispatcher` has assigned, without giving up the lock.
  void run_paused(Dispatcher& dispatcher) {
    assignment.carry_out(processor);
    dispatcher.complete(assignment);
  }

  Processor processor;
  Assignment assignment;
};

// A host thread may flush subnormals or round its own way, and a GPU does neither.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    fegetmode(&before_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { fesetmode(&before_); }

 private:
  femode_t before_{};
};

}  // namespace gridlock::engine
