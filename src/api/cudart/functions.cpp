// A kernel's attributes and occupancy.
#include "api/common/functions.h"

#include "api/common/launch.h"
#include "api/common/registry.h"
#include "device/occupancy.h"

namespace gridlock::api {
namespace {

int blocks_per_sm(Call& call, const void* function, int threads, size_t shared_bytes) {
  require(threads > 0);
  return device::blocks_per_sm(call.context, call.tenant(), kernel_at(call, function), threads, shared_bytes);
}

template <class Handle>
Handle handle_for(Call& call, const void* function) {
  kernel_at(call, function);
  return static_cast<Handle>(const_cast<void*>(function));
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return runtime_call([&](Call& call) {
    device::Kernel& kernel = kernel_at(call, function);
    required(attributes) = attributes_of(call, kernel, kernel.load(call.tenant()));
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return runtime_call([&](Call& call) { set_attribute(kernel_at(call, function), call.tenant(), attribute, value); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return runtime_call(
      [&](Call& call) { set_device_attribute(call, kernel_at(call, kernel), device, attribute, value); });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache config) {
  return runtime_call([&](Call& call) {
    set_attribute(kernel_at(call, function), call.tenant(), cudaFuncAttributePreferredSharedMemoryCarveout,
                  carveout_for(config));
  });
}

// The width of a bank changes no result.
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig config) {
  return runtime_call([&](Call& call) {
    require(config <= cudaSharedMemBankSizeEightByte);
    kernel_at(call, function).load(call.tenant());
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return runtime_call([&](Call& call) { required(name) = kernel_at(call, function).definition().symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* bytes) {
  return runtime_call([&](Call& call) {
    const std::vector<ptx::Variable>& parameters = kernel_at(call, function).function().parameters;
    require(index < parameters.size());
    required(offset) = parameters[index].offset;
    store_if_wanted(bytes, parameters[index].bytes);
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return runtime_call([&](Call& call) { required(kernel) = handle_for<cudaKernel_t>(call, function); });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return runtime_call([&](Call& call) { required(handle) = handle_for<cudaFunction_t>(call, function); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return runtime_call([&](Call& call) { required(blocks) = blocks_per_sm(call, function, threads, shared_bytes); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(flags, cudaOccupancyDisableCachingOverride);
    required(blocks) = blocks_per_sm(call, function, threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function, int blocks, int threads) {
  return runtime_call([&](Call& call) {
    require(blocks > 0 && threads > 0);
    required(bytes) =
        device::available_dynamic_shared(call.context, call.tenant(), kernel_at(call, function), threads, blocks);
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
  return runtime_call([&](Call& call) {
    required(clusters) =
        device::active_clusters(call.context, call.tenant(), to_launch(call, required(config), function));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function, const cudaLaunchConfig_t* config) {
  return runtime_call([&](Call& call) {
    required(blocks) =
        device::largest_cluster(call.context, call.tenant(), to_launch(call, required(config), function));
  });
}

}  // extern "C"
}  // namespace gridlock::api
