#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/launch.h"
#include "gpu/gpu.h"
#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::engine {

using Lock = std::unique_lock<std::mutex>;

// Runs grids on CPU threads, under each GPU's block scheduler.
class Engine {
 public:
  struct Options {
    gpu::Gpu gpu;
    unsigned devices = 1;
    unsigned jobs = 1;
  };

  // Threads start at the first launch.
  Engine(Options options, memory::AddressSpace& memory, report::Sink& sink);
  ~Engine();

  // One lock guards the engine and the streams that feed it. Everything below needs it held.
  [[nodiscard]] Lock lock();

  // The grid is ready: nothing in its stream is before it.
  void submit(Launch launch);
  // Runs `work`, such as a copy, on an engine thread without the lock, and then `finished` with it.
  void post(std::function<void()> work, std::function<void()> finished);

  // Blocks a host thread, which runs blocks meanwhile. Returns true once `done()` holds, and false when the device
  // seems stuck: look for a hang, then call again. `done` is tried after each `finished`, and after `notify`.
  bool work_until(Lock& lock, const std::function<bool()>& done);
  void notify();

  // Writes what kernels have printed so far to the program's streams.
  void flush_output();
  // Ends every grid on the device at once; each one's `finished` gets `fault`.
  void abort(unsigned device, abi::Fault fault);
  void set_heap_limit(unsigned device, uint64_t bytes);
};

}  // namespace gridlock::engine
