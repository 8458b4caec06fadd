#include "gpu/partitions.h"

#include <algorithm>

#include "gpu/topology.h"
#include "support/numbers.h"

namespace gridlock::gpu {

// As the driver's documentation gives it.
PartitionRule partition_rule(const Gpu& gpu) {
  if (gpu.arch.cc.major >= 9) return {8, 8};
  return {gpu.arch.cc.major == 8 ? 4U : 2U, kSmsPerPair};
}

Split split_sms(const Gpu& gpu, uint32_t least, bool keeps_clusters) {
  const PartitionRule rule = keeps_clusters ? partition_rule(gpu) : PartitionRule{kSmsPerPair, kSmsPerPair};
  const uint32_t sms = std::min(round_up(std::max(least, rule.least), rule.unit), gpu.sms);
  if (!keeps_clusters || gpu.arch.max_portable_cluster == 0) return {gpu.sms / sms, sms};
  // Each partition can host a portable cluster, which lies within one group of SMs.
  uint32_t clusters = 0;
  for (const uint32_t group : sm_group_sizes(gpu)) clusters += group / gpu.arch.max_portable_cluster;
  return {std::min(gpu.sms / sms, std::max(clusters, 1U)), sms};
}

}  // namespace gridlock::gpu
