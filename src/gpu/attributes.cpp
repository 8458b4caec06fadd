#include "gpu/attributes.h"

#include <cmath>
#include <map>
#include <vector>

#include "gpu/fields.h"
#include "gpu/table.h"

namespace gridlock::gpu {
namespace {

constexpr std::string_view kAttributes =
#include "data/attributes.tsv.inc"
    ;

// The attributes that follow from a Gpu's fields, by CUDA's numbers. The rest are in data/attributes.tsv.
enum Attribute {
  kMaxThreadsPerBlock = 1,
  kMaxBlockDimX = 2,
  kMaxBlockDimY = 3,
  kMaxBlockDimZ = 4,
  kMaxGridDimX = 5,
  kMaxGridDimY = 6,
  kMaxGridDimZ = 7,
  kMaxSharedMemoryPerBlock = 8,
  kMaxRegistersPerBlock = 12,
  kClockRate = 13,
  kMultiProcessorCount = 16,
  kIntegrated = 18,
  kConcurrentKernels = 31,
  kMemoryClockRate = 36,
  kGlobalMemoryBusWidth = 37,
  kL2CacheSize = 38,
  kMaxThreadsPerMultiProcessor = 39,
  kComputeCapabilityMajor = 75,
  kComputeCapabilityMinor = 76,
  kStreamPrioritiesSupported = 78,
  kMaxSharedMemoryPerMultiprocessor = 81,
  kMaxRegistersPerMultiprocessor = 82,
  kComputePreemptionSupported = 90,
  kCooperativeLaunch = 95,
  kCooperativeMultiDeviceLaunch = 96,
  kMaxSharedMemoryPerBlockOptin = 97,
  kMaxBlocksPerMultiprocessor = 106,
  kMaxPersistingL2CacheSize = 108,
  kReservedSharedMemoryPerBlock = 111,
  kClusterLaunch = 120,
};

// Programs compute the bandwidth as 2 * clock * bus width / 8, so the clock is whatever makes that right.
int64_t memory_clock_khz(const Gpu& gpu) {
  return std::llround(gpu.bandwidth_gb_s * 1e6 * 8 / 2 / gpu.memory_bus_bits);
}

std::optional<int64_t> derived_attribute(const Gpu& gpu, int number) {
  const Architecture& arch = gpu.arch;
  // clang-format off
  switch (number) {
    case kMaxThreadsPerBlock: return arch.threads_per_block;
    case kMaxBlockDimX: return arch.max_block_dim.x;
    case kMaxBlockDimY: return arch.max_block_dim.y;
    case kMaxBlockDimZ: return arch.max_block_dim.z;
    case kMaxGridDimX: return arch.max_grid_dim.x;
    case kMaxGridDimY: return arch.max_grid_dim.y;
    case kMaxGridDimZ: return arch.max_grid_dim.z;
    case kMaxSharedMemoryPerBlock: return arch.smem_per_block;
    case kMaxRegistersPerBlock: return arch.regs_per_block;
    case kClockRate: return gpu.clock_mhz * 1000;
    case kMultiProcessorCount: return gpu.sms;
    case kIntegrated: return gpu.kind == Kind::kIntegrated;
    case kConcurrentKernels: return arch.concurrent_kernels > 1;
    case kMemoryClockRate: return std::min<int64_t>(memory_clock_khz(gpu), INT32_MAX);
    case kGlobalMemoryBusWidth: return gpu.memory_bus_bits;
    case kL2CacheSize: return gpu.l2_bytes;
    case kMaxThreadsPerMultiProcessor: return arch.threads_per_sm;
    case kComputeCapabilityMajor: return arch.cc.major;
    case kComputeCapabilityMinor: return arch.cc.minor;
    case kStreamPrioritiesSupported: return greatest_priority(gpu) != 0;
    case kMaxSharedMemoryPerMultiprocessor: return arch.smem_per_sm;
    case kMaxRegistersPerMultiprocessor: return arch.regs_per_sm;
    case kComputePreemptionSupported: return arch.compute_preemption;
    case kCooperativeLaunch:
    case kCooperativeMultiDeviceLaunch: return arch.cooperative_launch;
    case kMaxSharedMemoryPerBlockOptin: return arch.smem_per_block_optin;
    case kMaxBlocksPerMultiprocessor: return arch.blocks_per_sm;
    case kMaxPersistingL2CacheSize: return arch.cc.major >= 8 ? gpu.l2_bytes / 8 * 5 : 0;
    case kReservedSharedMemoryPerBlock: return arch.params_in_smem ? 0 : arch.smem_reserved_per_block;
    case kClusterLaunch: return arch.max_portable_cluster > 0;
    default: return std::nullopt;
  }
  // clang-format on
}

struct Listed {
  std::string_view applies_to;  // "all", "8.0+", a kind or an id
  int value;
};

std::map<int, std::vector<Listed>> read_listed_attributes() {
  const Table table(kAttributes);
  std::map<int, std::vector<Listed>> listed;
  for (size_t i = 0; i < table.size(); ++i) {
    const Table::Row row = table[i];
    listed[whole_number<int>(row["number"]).value()].push_back(
        {row["applies_to"], whole_number<int>(row["value"]).value()});
  }
  return listed;
}

bool applies(std::string_view to, const Gpu& gpu) {
  if (to.ends_with('+')) return gpu.arch.cc >= parse_capability(to.substr(0, to.size() - 1)).value();
  return to == "all" || to == name_of(gpu.kind) || to == gpu.id;
}

// The last row that applies wins. With none, the GPU lacks the feature.
std::optional<int> listed_attribute(const Gpu& gpu, int number) {
  // Never destroyed: a program's own static destructors may still ask.
  static const auto& listed = *new auto(read_listed_attributes());
  const auto rows = listed.find(number);
  if (rows == listed.end()) return std::nullopt;
  int value = 0;
  for (const Listed& row : rows->second) {
    if (applies(row.applies_to, gpu)) value = row.value;
  }
  return value;
}

}  // namespace

std::optional<int> attribute(const Gpu& gpu, int number) {
  if (const std::optional<int64_t> value = derived_attribute(gpu, number)) return static_cast<int>(*value);
  return listed_attribute(gpu, number);
}

std::string device_name(const Gpu& gpu) {
  return gpu.name.starts_with("Tesla ") || gpu.name.starts_with("NVIDIA ") ? gpu.name : "NVIDIA " + gpu.name;
}

int greatest_priority(const Gpu& gpu) {
  if (gpu.arch.cc >= ComputeCapability{7, 0}) return -5;
  return gpu.arch.cc >= ComputeCapability{3, 5} ? -1 : 0;
}

}  // namespace gridlock::gpu
