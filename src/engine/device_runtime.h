#pragma once

#include <cstdint>

#include "abi/service.h"

namespace gridlock::engine {

// Answers one grid's calls of the CUDA runtime.
class DeviceRuntime {
 public:
  virtual ~DeviceRuntime() = default;

  // Called by the threads that run blocks, whether or not they hold the engine's lock. May throw Unsupported.
  virtual void serve(abi::WarpCall& call, uint64_t block, uint32_t warp) = 0;
  // Hands on the work that those calls have asked for, and says whether there was any. Needs the engine's lock.
  virtual bool flush() = 0;
};

}  // namespace gridlock::engine
