// A kernel's attributes and occupancy.
#include "api/launch.h"
#include "api/registry.h"
#include "device/occupancy.h"

namespace gridlock::api {
namespace {

cudaFuncAttributes attributes_of(Call& call, device::Kernel& kernel) {
  const device::Kernel::Definition& definition = kernel.definition();
  const device::Kernel::Attributes set = kernel.load(call.device());
  const Dim3 cluster = kernel.function().required_cluster.value_or(set.required_cluster);
  return {.sharedSizeBytes = definition.resources.shared_bytes,
          .constSizeBytes = definition.constant_bytes,
          .localSizeBytes = definition.resources.frame_bytes,
          .maxThreadsPerBlock = static_cast<int>(kernel.max_threads_per_block()),
          .numRegs = static_cast<int>(definition.resources.registers),
          // CUB picks its tuning by this, and fails unless it is a target that the program was built for.
          .ptxVersion = static_cast<int>(definition.ptx_target),
          .binaryVersion = static_cast<int>(call.context.gpu().arch.cc.number()),
          .maxDynamicSharedSizeBytes = static_cast<int>(kernel.max_dynamic_shared(set)),
          .preferredShmemCarveout = set.carveout,
          .clusterDimMustBeSet = kernel.function().explicit_cluster ? 1 : 0,
          .requiredClusterWidth = static_cast<int>(cluster.x),
          .requiredClusterHeight = static_cast<int>(cluster.y),
          .requiredClusterDepth = static_cast<int>(cluster.z),
          .clusterSchedulingPolicyPreference = set.cluster_policy,
          .nonPortableClusterSizeAllowed = set.non_portable_cluster ? 1 : 0};
}

void set_attribute(device::Kernel& kernel, unsigned device, cudaFuncAttribute attribute, int value) {
  device::Kernel::Attributes set = kernel.load(device);
  require(value >= 0 || attribute == cudaFuncAttributePreferredSharedMemoryCarveout);
  const auto set_cluster = [&](uint32_t& extent) {
    require(!kernel.function().required_cluster, Refusal::kNotPermitted);
    extent = value;
  };
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      set.max_dynamic_shared = value;
      break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
      set.carveout = value;
      break;
    case cudaFuncAttributeRequiredClusterWidth:
      set_cluster(set.required_cluster.x);
      break;
    case cudaFuncAttributeRequiredClusterHeight:
      set_cluster(set.required_cluster.y);
      break;
    case cudaFuncAttributeRequiredClusterDepth:
      set_cluster(set.required_cluster.z);
      break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
      set.non_portable_cluster = value != 0;
      break;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
      set.cluster_policy = value;
      break;
    default:
      throw device::Refused(Refusal::kInvalidValue);
  }
  kernel.set_attributes(device, set);
}

int blocks_per_sm(Call& call, const void* function, int threads, size_t shared_bytes) {
  require(threads > 0);
  return device::blocks_per_sm(call.context, call.device(), kernel_at(call, function), threads, shared_bytes);
}

template <class Handle>
Handle handle_for(Call& call, const void* function) {
  kernel_at(call, function);
  return static_cast<Handle>(const_cast<void*>(function));
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return runtime_call([&](Call& call) { required(attributes) = attributes_of(call, kernel_at(call, function)); });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return runtime_call([&](Call& call) { set_attribute(kernel_at(call, function), call.device(), attribute, value); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return runtime_call(
      [&](Call& call) { set_attribute(kernel_at(call, kernel), call.device(device), attribute, value); });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache config) {
  return runtime_call([&](Call& call) {
    constexpr int kCarveouts[] = {gpu::kDefaultCarveout, 100, 0, 50};  // none, shared, L1, equal
    require(static_cast<size_t>(config) < std::size(kCarveouts));
    set_attribute(kernel_at(call, function), call.device(), cudaFuncAttributePreferredSharedMemoryCarveout,
                  kCarveouts[config]);
  });
}

// The width of a bank changes no result.
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig config) {
  return runtime_call([&](Call& call) {
    require(config <= cudaSharedMemBankSizeEightByte);
    kernel_at(call, function).load(call.device());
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
        device::available_dynamic_shared(call.context, call.device(), kernel_at(call, function), threads, blocks);
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
  return runtime_call([&](Call& call) {
    required(clusters) =
        device::active_clusters(call.context, call.device(), to_launch(call, required(config), function));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function, const cudaLaunchConfig_t* config) {
  return runtime_call([&](Call& call) {
    required(blocks) =
        device::largest_cluster(call.context, call.device(), to_launch(call, required(config), function));
  });
}

}  // extern "C"
}  // namespace gridlock::api
