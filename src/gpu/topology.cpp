#include "gpu/topology.h"

#include <algorithm>
#include <numeric>

#include "support/numbers.h"

namespace gridlock::gpu {
namespace {

constexpr uint32_t kPair = 2;  // the SMs of a TPC
constexpr uint32_t kLargestGroup = 18;
constexpr uint32_t kLargestCluster = 16;

// Groups of whole pairs. A small GPU keeps one group that can host the largest cluster.
std::vector<uint32_t> even_split(uint32_t sms) {
  const uint32_t count = divide_up(sms, kLargestGroup);
  std::vector<uint32_t> sizes(count);
  const uint32_t first = std::min(sms, kLargestCluster);
  sizes[0] = first;
  for (uint32_t left = sms - first; left > 0; left -= std::min(left, kPair)) {
    *std::ranges::min_element(sizes) += std::min(left, kPair);
  }
  return sizes;
}

bool is_lone_pair(const std::vector<SmId>& group) { return group.size() <= kPair; }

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
    for (uint32_t i = 0; i < kPair && groups[group].size() < sizes[group]; ++i) groups[group].push_back(next++);
  };
  for (uint32_t dealt = 0, largest = std::ranges::max(sizes); dealt < largest; dealt += kPair) {
    for (size_t group = 0; group < sizes.size(); ++group) {
      if (sizes[group] > kPair) deal_pair(group);
    }
  }
  for (size_t group = 0; group < sizes.size(); ++group) deal_pair(group);
  return groups;
}

// The lone pairs, then one SM of every other pair group by group, then their partners.
std::vector<SmId> placement_order(const Gpu& gpu) {
  const std::vector<std::vector<SmId>> groups = sm_groups(gpu);
  std::vector<SmId> order;
  for (const std::vector<SmId>& group : groups) {
    if (is_lone_pair(group)) order.insert(order.end(), group.begin(), group.end());
  }
  for (uint32_t partner = 0; partner < kPair; ++partner) {
    for (const std::vector<SmId>& group : groups) {
      if (is_lone_pair(group)) continue;
      for (size_t i = partner; i < group.size(); i += kPair) order.push_back(group[i]);
    }
  }
  return order;
}

}  // namespace gridlock::gpu
