// The answers of the occupancy API. Each loads the kernel.
#pragma once

#include "device/launch.h"

namespace gridlock::device {

uint32_t blocks_per_sm(Context& context, TenantId tenant, Kernel& kernel, uint64_t threads, uint64_t dynamic_shared);
// Loads nothing, so that a kernel may ask.
uint32_t blocks_per_sm(const gpu::Gpu& gpu, const Kernel& kernel, const Kernel::Attributes& attributes,
                       uint64_t threads, uint64_t dynamic_shared);
uint32_t active_clusters(Context& context, TenantId tenant, const KernelLaunch& request);
uint32_t largest_cluster(Context& context, TenantId tenant, const KernelLaunch& request);
// The most dynamic shared memory with which an SM still takes `blocks` blocks.
uint32_t available_dynamic_shared(Context& context, TenantId tenant, Kernel& kernel, uint64_t threads, uint32_t blocks);

}  // namespace gridlock::device
