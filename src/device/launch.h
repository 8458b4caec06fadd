#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "device/context.h"
#include "device/kernel.h"
#include "gpu/launch_check.h"

namespace gridlock::device {

// A launch as the program states it.
struct KernelLaunch {
  Kernel* kernel = nullptr;
  gpu::LaunchShape shape;
  uint64_t dynamic_shared = 0;
  std::optional<int> priority;  // unset: the stream's
  std::optional<int> carveout;  // unset: the kernel's
  std::vector<std::byte> parameters;
  engine::Partition partition;
};

// Loads the kernel and applies every check of a launch. One that fails is refused, and is an `invalid-launch` finding.
engine::Launch check(Context& context, TenantId tenant, KernelLaunch request);

// Checks, compiles and queues it. Blocks only where CUDA does: for a larger stack, or on a full queue.
void launch(Context& context, const StreamRef& stream, KernelLaunch request);

// Counts and queues a launch that has been checked and compiled. Needs the engine's lock.
Mark enqueue(Context& context, const StreamRef& stream, Kernel& kernel, Kernel::Code& code, engine::Launch&& launch);

report::LaunchRecord record_of(const gpu::Gpu& gpu, const engine::Program& program, const engine::Launch& launch);

}  // namespace gridlock::device
