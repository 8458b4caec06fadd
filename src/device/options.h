#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "gpu/gpu.h"

namespace gridlock::schedule {
class Policy;
}

namespace gridlock::device {

struct Options {
  gpu::Gpu gpu;
  unsigned devices = 1;
  unsigned jobs = 1;
  std::filesystem::path cache;
  std::filesystem::path compiler;                  // gridlock-compile
  std::shared_ptr<const schedule::Policy> policy;  // of a seeded run
  bool lazy_loading = true;
  bool blocking_launches = false;
  unsigned connections = 8;  // hardware queues
};

// Applies CUDA_VISIBLE_DEVICES, CUDA_MODULE_LOADING, CUDA_LAUNCH_BLOCKING and CUDA_DEVICE_MAX_CONNECTIONS.
Options with_cuda_environment(Options options);

// How many of `devices` a value of CUDA_VISIBLE_DEVICES leaves. The devices are alike, so which ones does not matter.
unsigned count_visible(std::string_view list, unsigned devices);

}  // namespace gridlock::device
