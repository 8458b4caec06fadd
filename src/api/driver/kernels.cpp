// Launching a kernel, and its attributes and occupancy.
#include <algorithm>

#include "api/common/functions.h"
#include "api/common/launch.h"
#include "api/common/registry.h"
#include "device/occupancy.h"
#include "support/lanes.h"
#include "support/numbers.h"

namespace gridlock::api {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

cudaLaunchConfig_t to_runtime(const CUlaunchConfig& config) {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes,
          config.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(config.attrs),
          config.numAttrs};
}

int attribute_in(const cudaFuncAttributes& all, CUfunction_attribute wanted) {
  // In the order of CUfunction_attribute.
  const int values[] = {all.maxThreadsPerBlock,
                        static_cast<int>(all.sharedSizeBytes),
                        static_cast<int>(all.constSizeBytes),
                        static_cast<int>(all.localSizeBytes),
                        all.numRegs,
                        all.ptxVersion,
                        all.binaryVersion,
                        all.cacheModeCA,
                        all.maxDynamicSharedSizeBytes,
                        all.preferredShmemCarveout,
                        all.clusterDimMustBeSet,
                        all.requiredClusterWidth,
                        all.requiredClusterHeight,
                        all.requiredClusterDepth,
                        all.nonPortableClusterSizeAllowed,
                        all.clusterSchedulingPolicyPreference};
  require(static_cast<size_t>(wanted) < std::size(values));
  return values[wanted];
}

// The largest block with which an SM holds the most threads, and how many of them fill the GPU.
void suggest_block(Call& call, int& blocks, int& threads, CUfunction function, CUoccupancyB2DSize shared_for,
                   size_t shared_bytes, int limit) {
  require(limit >= 0);
  device::Kernel& kernel = kernel_at(call, function);
  const uint32_t largest =
      limit > 0 ? std::min<uint32_t>(limit, kernel.max_threads_per_block()) : kernel.max_threads_per_block();
  uint32_t best_size = 0;
  uint32_t best_per_sm = 0;
  for (uint32_t aligned = round_up<uint32_t>(largest, kWarpSize); aligned > 0; aligned -= kWarpSize) {
    const uint32_t size = std::min(aligned, largest);
    const uint32_t per_sm = device::blocks_per_sm(call.context, call.tenant(), kernel, size,
                                                  shared_for != nullptr ? shared_for(size) : shared_bytes);
    if (size * per_sm <= best_size * best_per_sm) continue;
    best_size = size;
    best_per_sm = per_sm;
  }
  blocks = best_per_sm * call.current()->gpu(call.context).sms;
  threads = best_size;
}

}  // namespace

extern "C" {

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  return driver_call([&](Call& call) {
    launch(call, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream}, function, arguments,
           extra);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  return driver_call([&](Call& call) {
    launch(call, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, &cooperative, 1},
           function, arguments);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return driver_call([&](Call& call) { launch(call, to_runtime(required(config)), function, arguments, extra); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return driver_call([&](Call& call) {
    device::Kernel& kernel = kernel_at(call, function);
    required(value) = attribute_in(attributes_of(call, kernel, kernel.load(call.tenant())), attribute);
  });
}

// This loads nothing.
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel handle, CUdevice device) {
  return driver_call([&](Call& call) {
    device::Kernel& kernel = kernel_at(call, handle);
    required(value) = attribute_in(attributes_of(call, kernel, kernel.attributes(call.device(device))), attribute);
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return driver_call([&](Call& call) {
    set_device_attribute(call, kernel_at(call, kernel), device, static_cast<cudaFuncAttribute>(attribute), value);
  });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return driver_call([&](Call& call) {
    set_device_attribute(call, kernel_at(call, kernel), device, cudaFuncAttributePreferredSharedMemoryCarveout,
                         carveout_for(static_cast<cudaFuncCache>(config)));
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return driver_call([&](Call& call) { kernel_at(call, function).load(call.tenant()); });
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return driver_call([&](Call& call) {
    const bool loaded = kernel_at(call, function).is_loaded(call.tenant()) || !call.context.options().lazy_loading;
    required(state) = loaded ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function, CUoccupancyB2DSize shared_for,
                                          size_t shared_bytes, int limit) {
  return driver_call([&](Call& call) {
    suggest_block(call, required(blocks), required(threads), function, shared_for, shared_bytes, limit);
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared_bytes, int limit,
                                                   unsigned flags) {
  return driver_call([&](Call& call) {
    require_flags(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    suggest_block(call, required(blocks), required(threads), function, shared_for, shared_bytes, limit);
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* config) {
  return driver_call([&](Call& call) {
    required(clusters) =
        device::active_clusters(call.context, call.tenant(), to_launch(call, to_runtime(required(config)), function));
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function, const CUlaunchConfig* config) {
  return driver_call([&](Call& call) {
    required(blocks) =
        device::largest_cluster(call.context, call.tenant(), to_launch(call, to_runtime(required(config)), function));
  });
}

}  // extern "C"
}  // namespace gridlock::api
