#include "gpu/topology.h"

#include <algorithm>
#include <numeric>

#include "support/numbers.h"

namespace gridlock::gpu {
namespace {

constexpr uint32_t kLargestGroup = 18;
constexpr uint32_t kLargestCluster = 16;

// Groups of whole pairs. A small GPU keeps one group that can host the largest cluster.
std::vector<uint32_t> even_split(uint32_t sms) {
  const uint32_t count = divide_up(sms, kLargestGroup);
  std::vector<uint32_t> sizes(count);
  const uint32_t first = std::min(sms, kLargestCluster);
  sizes[0] = first;
  for (uint32_t left = sms - first; left > 0; left -= std::min(left, kSmsPerPair)) {
    *std::ranges::min_element(sizes) += std::min(left, kSmsPerPair);
  }
  return sizes;
}

}  // namespace

std::vector<uint32_t> sm_group_sizes(const Gpu& gpu) {
  const bool known = std::accumulate(gpu.sm_groups.begin(), gpu.sm_groups.end(), uint64_t{0}) == gpu.sms;
  return known ? gpu.sm_groups : even_split(gpu.sms);
}

// As on the H100, numbers are dealt to the groups in pairs, and the lone pairs get the last ones.
std::vector<std::vector<SmId>> sm_groups(const Gpu& gpu) {
  const std::vector<uint32_t> sizes = sm_group_sizes(gpu);
  std::vector<std::vector<SmId>> groups(sizes.size());
  SmId next = 0;
  const auto deal_pair = [&](size_t group) {
    for (uint32_t i = 0; i < kSmsPerPair && groups[group].size() < sizes[group]; ++i) groups[group].push_back(next++);
  };
  for (uint32_t dealt = 0, largest = std::ranges::max(sizes); dealt < largest; dealt += kSmsPerPair) {
    for (size_t group = 0; group < sizes.size(); ++group) {
      if (sizes[group] > kSmsPerPair) deal_pair(group);
    }
  }
  for (size_t group = 0; group < sizes.size(); ++group) deal_pair(group);
  return groups;
}

std::vector<SmId> lone_sms(const Gpu& gpu) {
  std::vector<SmId> sms;
  for (const std::vector<SmId>& group : sm_groups(gpu)) {
    if (is_lone_pair(group)) sms.insert(sms.end(), group.begin(), group.end());
  }
  return sms;
}

// The lone pairs; then one SM of every other pair, with the groups taking turns; then their partners.
std::vector<SmId> placement_order(const Gpu& gpu) {
  const std::vector<std::vector<SmId>> groups = sm_groups(gpu);
  const uint32_t largest = std::ranges::max(sm_group_sizes(gpu));
  std::vector<SmId> order = lone_sms(gpu);
  for (uint32_t partner = 0; partner < kSmsPerPair; ++partner) {
    for (size_t i = partner; i < largest; i += kSmsPerPair) {
      for (const std::vector<SmId>& group : groups) {
        if (!is_lone_pair(group) && i < group.size()) order.push_back(group[i]);
      }
    }
  }
  return order;
}

}  // namespace gridlock::gpu
