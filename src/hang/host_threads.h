#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "device/context.h"

namespace gridlock::hang {

// Watches the program's threads that are not blocked in CUDA, to tell whether any may yet release the device.
class HostWatch {
 public:
  struct Opinion {
    std::string helper;         // why some thread may still act; empty if none can
    unsigned assumed_idle = 0;  // threads that could, but are taken not to
  };

  explicit HostWatch(device::Context& context) : context_(context) {}

  // Needs the engine's lock, whose mutex is `engine_mutex`. `host_visible`: the host can write what the device watches.
  Opinion opinion(bool host_visible);
  // Times count from now: the device has moved.
  void restart() { threads_.clear(); }

  const void* engine_mutex = nullptr;

 private:
  using Clock = std::chrono::steady_clock;
  struct Thread {
    Clock::time_point first_seen;
    Clock::time_point last_ran;
    Clock::time_point grace_from;  // the end of its first sleep, if that was waited out
    uint64_t first_cpu_nanoseconds = 0;
    uint64_t cpu_nanoseconds = 0;
  };
  enum class Verdict : uint8_t { kCannotAct, kAssumedIdle, kMayAct };

  Verdict judge(pid_t id, bool host_visible);

  device::Context& context_;
  std::map<pid_t, Thread> threads_;
};

// Does another process have this host address mapped too?
bool is_shared_with_other_processes(uint64_t address);

}  // namespace gridlock::hang
