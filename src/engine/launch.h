#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "abi/service.h"
#include "engine/program.h"
#include "gpu/occupancy.h"
#include "support/dim3.h"

namespace gridlock::engine {

class DeviceRuntime;

// Some of a GPU's SMs, described as a smaller GPU. Null: all of them.
using Partition = std::shared_ptr<const gpu::Gpu>;

// A grid that has passed every check of the API.
struct Launch {
  std::shared_ptr<Program> program;  // knows the block's size
  unsigned device = 0;
  unsigned tenant = device;  // the CUDA context
  Partition partition;
  Dim3 grid;
  std::optional<Dim3> cluster;
  gpu::BlockNeeds needs;
  int priority = 0;  // CUDA's: lower is more urgent
  bool cooperative = false;
  bool is_stand_in = false;  // for work that a GPU does without a kernel
  uint64_t issued = 0;       // grows with each call that the host makes
  uint64_t workspace = 0;    // the device address that grid.sync() uses, if cooperative
  uint64_t heap_bytes = 0;   // the most that malloc may have given out to the tenant's kernels
  std::vector<std::byte> parameters;
  const void* call_site = nullptr;  // the host's return address

  std::shared_ptr<DeviceRuntime> runtime;  // if the kernel calls the runtime itself

  // Called once, with the engine's lock held. A fault is sticky; any finding for it has been reported.
  std::function<void(std::optional<abi::Fault>)> finished;
};

}  // namespace gridlock::engine
