#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpu/gpu.h"
#include "gpu/occupancy.h"
#include "support/dim3.h"

namespace gridlock::gpu {

struct LaunchShape {
  Dim3 grid;  // in blocks
  Dim3 block;
  std::optional<Dim3> cluster;
  bool cooperative = false;
};

// What a kernel's source and cudaFuncSetAttribute say about its launches.
struct KernelLimits {
  std::optional<uint32_t> max_dynamic_shared;  // unset: what the default limit per block leaves
  std::optional<uint32_t> max_threads;         // __launch_bounds__, .maxntid
  std::optional<Dim3> required_block;          // .reqntid
  bool non_portable_cluster = false;
};

// Each with the error that CUDA's runtime gives for it.
enum class LaunchRule : uint8_t {
  kBlockSize,               // cudaErrorInvalidValue
  kGridSize,                // cudaErrorInvalidValue
  kLaunchBounds,            // cudaErrorInvalidValue
  kSharedMemory,            // cudaErrorInvalidValue
  kParameters,              // cudaErrorInvalidValue
  kRegisters,               // cudaErrorLaunchOutOfResources
  kBarriers,                // cudaErrorLaunchOutOfResources
  kClusterSize,             // cudaErrorInvalidClusterSize
  kClusterUnsupported,      // cudaErrorNotSupported
  kCooperativeUnsupported,  // cudaErrorNotSupported
  kCooperativeTooLarge,     // cudaErrorCooperativeLaunchTooLarge
};

struct Refusal {
  LaunchRule rule;
  std::string reason;  // "its block has 1025 threads, and H100 80GB HBM3 allows 1024"
  std::string help;    // "use at most 1024 threads per block"
};

// Why the driver refuses this launch, if it does. The scheduler can place every launch that passes.
// `needs.threads` is not read: the block's size is `shape.block`.
std::optional<Refusal> check_launch(const Gpu& gpu, BlockNeeds needs, const LaunchShape& shape,
                                    const KernelLimits& limits = {});

// The most dynamic shared memory that a kernel may use as it is, and the most that it may opt in to.
uint32_t default_dynamic_shared(const Gpu& gpu, const BlockNeeds& needs);
uint32_t max_dynamic_shared(const Gpu& gpu, const BlockNeeds& needs);

// The largest block that a kernel with this many registers can launch: cudaFuncAttributes::maxThreadsPerBlock.
uint32_t max_threads_per_block(const Gpu& gpu, uint32_t registers);

// The most blocks in a cluster; 0 on a GPU without clusters.
uint32_t max_cluster_blocks(const Gpu& gpu, bool non_portable);

}  // namespace gridlock::gpu
