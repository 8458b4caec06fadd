#pragma once

#include <mutex>

#include "device/stream_observer.h"
#include "engine/observer.h"

namespace gridlock::checks {

// Watches both the kernels and the streams. Kernels must run on one CPU thread at a time, so that the order of their
// events is that of their accesses; the streams' events come from other threads meanwhile.
class Checker : public engine::Observer, public device::StreamObserver {
 public:
  // Reports what it has found so far. Any thread may call it.
  virtual void report() {}
  // The process is about to exit in the ordinary way.
  virtual void exiting() {}

  void turn_began() final { mutex_.lock(); }
  void turn_ended() final { mutex_.unlock(); }

 protected:
  std::mutex mutex_;  // held already during a kernel's events
};

}  // namespace gridlock::checks
