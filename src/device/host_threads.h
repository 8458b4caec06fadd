#pragma once

#include <sys/types.h>

#include <functional>
#include <set>
#include <vector>

#include "device/stream.h"
#include "engine/engine.h"

namespace gridlock::device {

// A host thread that is waiting inside a CUDA call.
struct BlockedCall {
  enum class Reason : uint8_t {
    kDevice,          // the program asked to wait: for the device,
    kStream,          // for a stream,
    kEvent,           // or for an event
    kCopy,            // a copy that returns only once it is done
    kImplicit,        // the call waits for the whole device without saying so: cudaFree, cudaDeviceSetLimit
    kLargerStack,     // so does a launch that needs a larger stack than any before it
    kLoading,         // and loading or unloading a module, for the context's kernels
    kBlockingLaunch,  // CUDA_LAUNCH_BLOCKING=1
    kQueueFull,       // the stream takes no more launches
  };

  Reason reason = Reason::kDevice;
  Marks waits_for;  // all of these
  Range writes;     // what the call would write once released
  HostCall call;
  pid_t thread = 0;

  // Whether it has what it waits for, and has just not woken yet.
  [[nodiscard]] bool released() const;
};

// The program's threads as CUDA sees them. Everything here needs the engine's lock.
class HostThreads {
 public:
  explicit HostThreads(engine::Engine& engine) : engine_(engine) {}

  // Every host wait goes through here. Fills in the call and the thread.
  void wait(engine::Lock& lock, BlockedCall blocked);
  // Called on a waiting thread, with the lock held, each time that the device seems stuck.
  void on_stall(std::function<void(engine::Lock&)> handler) { stalled_ = std::move(handler); }

  [[nodiscard]] const std::vector<const BlockedCall*>& blocked() const { return blocked_; }

  void note_caller();
  // Every thread that has called CUDA, whether or not it still exists.
  [[nodiscard]] const std::set<pid_t>& callers() const { return callers_; }

 private:
  engine::Engine& engine_;
  std::function<void(engine::Lock&)> stalled_;
  std::vector<const BlockedCall*> blocked_;
  std::set<pid_t> callers_;
};

}  // namespace gridlock::device
