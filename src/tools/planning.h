#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/gpu.h"
#include "supervisor/run.h"

namespace gridlock::tools {

// The options of every verb that runs a program, as they were typed.
struct ProgramOptions {
  std::string gpu;
  std::optional<uint32_t> sms;
  unsigned devices = 1;
  std::optional<uint64_t> memory_bytes;
  std::optional<unsigned> jobs;
  std::vector<std::string> checks;
  std::vector<std::string> allowed;
  std::vector<std::string> suppressions;  // rules, or files of them
  std::optional<double> time_limit;
  std::string nvcc_flags;
  bool profiles = false;
  bool counts_exactly = false;
};

// The cores in this process's affinity mask, or fewer if its container has a CPU quota.
unsigned usable_cores();

// With --sms and --memory applied. Throws InputError.
gpu::Gpu chosen_gpu(const ProgramOptions& options);

// Finds or compiles the program, checks that gridlock can get into it, and works out its environment.
// Throws InputError.
supervisor::Plan plan_run(const ProgramOptions& options, const gpu::Gpu& gpu, const std::vector<std::string>& program);

}  // namespace gridlock::tools
