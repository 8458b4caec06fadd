#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/advice.h"
#include "gpu/launch_check.h"
#include "gpu/occupancy.h"

namespace gridlock::tools {

// What `gridlock occupancy` is asked about one kernel.
struct FitQuestion {
  std::string kernel;  // empty for typed-in figures
  gpu::BlockNeeds needs;
  std::optional<uint32_t> max_threads;  // its launch bounds
  uint32_t cluster_blocks = 0;
  std::optional<uint64_t> grid;
  std::vector<std::string> notes;
};

struct Waves {
  uint64_t count = 0;
  uint64_t last = 0;  // blocks in the last wave
  uint64_t idle = 0;  // places that the last wave leaves empty
};

// The answer for one GPU. Every count is 0 if the kernel cannot launch.
struct Fit {
  gpu::Gpu gpu;
  FitQuestion question;
  std::optional<gpu::Refusal> refusal;
  gpu::Occupancy occupancy;
  std::vector<std::string> limited_by;
  uint64_t resident_blocks = 0;
  uint64_t cooperative_grid = 0;
  uint32_t clusters = 0;
  std::optional<Waves> waves;
  std::vector<gpu::Change> changes;  // that admit one more block
};

Fit fit_on(const gpu::Gpu& gpu, FitQuestion question);

std::string fit_details(const Fit& fit);
// One kernel, with a line for each GPU.
std::string fit_table(std::span<const Fit> fits);
// One object, or a list of them.
std::string fit_json(const Fit& fit);
std::string fit_json(std::span<const Fit> fits);

}  // namespace gridlock::tools
