// How fast a GPU's parts are. Times are in cycles of the SM's clock.
#pragma once

#include <array>
#include <cstdint>

#include "gpu/gpu.h"

namespace gridlock::profile {

// What a scheduler issues to. kAny is for floats, and whatever else any lane can do.
enum class Pipe : uint8_t { kAny, kInteger, kMultiply, kDouble, kSpecial, kTensor };
inline constexpr size_t kPipes = 6;

inline constexpr uint32_t kSectorBytes = 32;
inline constexpr uint32_t kBurstBytes = 64;  // the least that DRAM moves
inline constexpr uint32_t kLineBytes = 128;

// An H100's figures come from probes/timing/calibration.cu, and stand in wherever another GPU's are not known.
struct Hardware {
  explicit Hardware(const gpu::Gpu& gpu);

  bool is_calibrated = false;
  uint32_t generation = 0;  // 90 for compute capability 9.0
  uint32_t sms = 0;
  double cycles_per_us = 0;

  uint32_t schedulers = 0;
  double issue_cycles = 1;
  // For one instruction of a warp. kTensor's is for 2048 multiplications of halves by mma.
  std::array<double, kPipes> pipe_cycles{};
  double warpgroup_product_cycles = 4;
  double latency_scale = 1;  // of arithmetic, against an H100's
  double taken_branch = 10;

  double barrier_latency = 13;
  double barrier_cycles = 2;  // for each warp
  double cluster_barrier_latency = 200;
  double fence_latency = 600;

  double shared_latency = 0;
  double wavefront_cycles = 1;
  double constant_cycles = 2;  // for each address
  uint32_t l1_and_shared_bytes = 0;
  double l1_latency = 34;
  double least_l1_cycles = 1.5;  // of a global request

  uint64_t l2_bytes = 0;
  double l2_latency = 0;
  double l2_load_latency = 150;  // more, at full load
  double line_read_cycles = 2;   // between one SM and L2
  double line_write_cycles = 4;
  double l2_read_rate = 0;  // bytes in a cycle, for all SMs
  double l2_write_rate = 0;

  double dram_latency = 0;
  double dram_load_latency = 800;
  double dram_rate = 0;

  // Global atomics: each sector takes its slice of L2 for a time, and cannot be updated again at once.
  double slice_cycles = 1.2;
  double slices = 60;
  double integer_update_latency = 1.45;
  double float_update_latency = 3.5;

  double launch_us = 0.84;
  double dispatch_cycles = 1.17;  // for each block, on any SM
  double block_turnaround = 250;  // from the end of one block to the start of the next in its place
};

}  // namespace gridlock::profile
