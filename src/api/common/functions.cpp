#include "api/common/functions.h"

#include <iterator>

namespace gridlock::api {

cudaFuncAttributes attributes_of(Call& call, device::Kernel& kernel, const device::Kernel::Attributes& set) {
  const device::Kernel::Definition& definition = kernel.definition();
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

void set_attribute(device::Kernel& kernel, device::TenantId tenant, cudaFuncAttribute attribute, int value) {
  device::Kernel::Attributes set = kernel.load(tenant);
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
  kernel.set_attributes(tenant, set);
}

void set_device_attribute(Call& call, device::Kernel& kernel, int device, cudaFuncAttribute attribute, int value) {
  for (const device::TenantId tenant : call.context.tenants_on(call.device(device)))
    set_attribute(kernel, tenant, attribute, value);
}

int carveout_for(cudaFuncCache config) {
  constexpr int kCarveouts[] = {gpu::kDefaultCarveout, 100, 0, 50};  // none, shared, L1, equal
  require(static_cast<size_t>(config) < std::size(kCarveouts));
  return kCarveouts[config];
}

}  // namespace gridlock::api
