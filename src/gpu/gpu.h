#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "support/dim3.h"

namespace gridlock::gpu {

using SmId = uint16_t;

struct ComputeCapability {
  uint32_t major = 0;
  uint32_t minor = 0;

  // As in sm_90: 9.0 is 90, and 12.1 is 121.
  [[nodiscard]] constexpr uint32_t number() const { return major * 10 + minor; }
  [[nodiscard]] std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }

  auto operator<=>(const ComputeCapability&) const = default;
};

// What all GPUs of one compute capability have in common: a row of data/architectures.tsv. Sizes are in bytes.
struct Architecture {
  ComputeCapability cc;
  std::string family;

  uint32_t threads_per_sm = 0;
  uint32_t warps_per_sm = 0;
  uint32_t blocks_per_sm = 0;
  uint32_t threads_per_block = 0;
  Dim3 max_block_dim;
  Dim3 max_grid_dim;

  uint32_t regs_per_sm = 0;
  uint32_t regs_per_block = 0;
  uint32_t regs_per_thread = 0;
  uint32_t reg_alloc_unit = 0;
  bool regs_allocated_per_block = false;  // rather than per warp
  uint32_t warp_alloc_granularity = 0;    // from 2.0 on, the number of pools that an SM's registers form

  uint32_t smem_per_sm = 0;
  std::vector<uint32_t> smem_sizes_kib;  // what an SM can be set up with, ascending
  uint32_t smem_per_block = 0;
  uint32_t smem_per_block_optin = 0;
  uint32_t smem_alloc_unit = 0;
  uint32_t smem_reserved_per_block = 0;
  bool params_in_smem = false;
  uint32_t max_param_bytes = 0;
  uint32_t smem_banks = 0;

  uint32_t barriers_per_sm = 0;  // 0: barriers do not limit occupancy
  uint32_t concurrent_kernels = 0;
  bool independent_thread_scheduling = false;
  bool cooperative_launch = false;
  uint32_t max_portable_cluster = 0;  // 0: no clusters
  bool compute_preemption = false;

  bool operator==(const Architecture&) const = default;
};

enum class Kind : uint8_t { kCard, kIntegrated, kMig };

// A row of data/gpus.tsv, or what a user's GPU file describes.
struct Gpu {
  std::string id;    // "h100"
  std::string name;  // "H100 80GB HBM3"
  Kind kind = Kind::kCard;
  uint32_t sms = 0;
  uint64_t memory_bytes = 0;
  uint32_t clock_mhz = 0;
  double bandwidth_gb_s = 0;
  uint32_t memory_bus_bits = 0;
  uint32_t l2_bytes = 0;
  std::vector<uint32_t> sm_groups;  // how many SMs each group that can host a cluster has; empty: not known
  Architecture arch;

  bool operator==(const Gpu&) const = default;
};

}  // namespace gridlock::gpu
