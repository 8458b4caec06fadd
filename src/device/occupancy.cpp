#include "device/occupancy.h"

#include <algorithm>
#include <boost/iterator/counting_iterator.hpp>

namespace gridlock::device {

uint32_t blocks_per_sm(Context& context, TenantId tenant, Kernel& kernel, uint64_t threads, uint64_t dynamic_shared) {
  return blocks_per_sm(context.gpu(), kernel, kernel.load(tenant), threads, dynamic_shared);
}

uint32_t blocks_per_sm(const gpu::Gpu& gpu, const Kernel& kernel, const Kernel::Attributes& attributes,
                       uint64_t threads, uint64_t dynamic_shared) {
  require(threads > 0);
  if (dynamic_shared > kernel.max_dynamic_shared(attributes)) return 0;
  return gpu::occupancy(gpu, kernel.needs(attributes, threads, dynamic_shared)).blocks_per_sm;
}

uint32_t active_clusters(Context& context, TenantId tenant, const KernelLaunch& request) {
  require(context.gpu().arch.max_portable_cluster > 0, Refusal::kNotOnThisGpu);
  Kernel& kernel = *request.kernel;
  const Kernel::Attributes attributes = kernel.load(tenant);
  const std::optional<Dim3> cluster =
      request.shape.cluster ? request.shape.cluster : kernel.required_cluster(attributes);
  require(cluster && cluster->volume() > 0, Refusal::kInvalidClusterSize);
  require(request.shape.block.volume() > 0);
  if (request.dynamic_shared > kernel.max_dynamic_shared(attributes)) return 0;
  const gpu::BlockNeeds needs = kernel.needs(attributes, request.shape.block.volume(), request.dynamic_shared);
  return gpu::max_active_clusters(request.partition ? *request.partition : context.gpu(), needs, cluster->volume());
}

uint32_t largest_cluster(Context& context, TenantId tenant, const KernelLaunch& request) {
  Kernel& kernel = *request.kernel;
  const Kernel::Attributes attributes = kernel.load(tenant);
  if (const std::optional<Dim3> required = kernel.required_cluster(attributes)) return required->volume();
  KernelLaunch trial{.kernel = &kernel,
                     .shape = request.shape,
                     .dynamic_shared = request.dynamic_shared,
                     .partition = request.partition};
  uint32_t blocks = gpu::max_cluster_blocks(context.gpu(), attributes.non_portable_cluster);
  for (blocks = std::min(blocks, kernel.function().max_cluster_blocks.value_or(blocks)); blocks > 0; --blocks) {
    trial.shape.cluster = Dim3{blocks};
    if (active_clusters(context, tenant, trial) > 0) break;
  }
  return blocks;
}

uint32_t available_dynamic_shared(Context& context, TenantId tenant, Kernel& kernel, uint64_t threads,
                                  uint32_t blocks) {
  const auto fits = [&](uint32_t bytes) { return blocks_per_sm(context, tenant, kernel, threads, bytes) >= blocks; };
  require(blocks > 0 && fits(0));
  using Bytes = boost::counting_iterator<uint32_t>;
  return *std::partition_point(Bytes(0), Bytes(kernel.max_dynamic_shared(kernel.load(tenant)) + 1), fits) - 1;
}

}  // namespace gridlock::device
