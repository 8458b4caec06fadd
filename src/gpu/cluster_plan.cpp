#include "gpu/cluster_plan.h"

#include <algorithm>
#include <utility>

#include "gpu/occupancy.h"
#include "gpu/topology.h"

namespace gridlock::gpu {
namespace {

// Where one group of SMs would put the next cluster.
struct Site {
  std::span<const SmId> group;
  std::vector<SmId> sms;
  uint32_t room = 0;  // the least among those SMs; 0 if the group cannot take the cluster
};

// Adds the `count` roomiest runs of `width` SMs that are not yet part of the site.
void add_roomiest(Site& site, uint32_t count, uint32_t width, std::span<const uint32_t> room) {
  const auto room_of = [&](std::span<const SmId> run) { return std::min(room[run.front()], room[run.back()]); };
  std::vector<std::span<const SmId>> runs;
  for (size_t first = 0; first + width <= site.group.size(); first += width) {
    if (std::ranges::count(site.sms, site.group[first]) == 0) runs.push_back(site.group.subspan(first, width));
  }
  std::ranges::sort(runs, {},
                    [&](std::span<const SmId> run) { return std::pair(-int64_t{room_of(run)}, run.front()); });
  for (const std::span<const SmId> run : std::span(runs).first(count)) {
    site.sms.insert(site.sms.end(), run.begin(), run.end());
    site.room = std::min(site.room, room_of(run));
  }
}

Site best_site(std::span<const SmId> group, ClusterShape shape, std::span<const uint32_t> room) {
  const auto usable = std::ranges::count_if(group, [&](SmId sm) { return room[sm] > 0; });
  if (usable < shape.blocks) return {.group = group};
  Site site{.group = group, .room = kUnlimited};
  if (shape.needs_pairs && group.size() % kSmsPerPair == 0)
    add_roomiest(site, shape.blocks / kSmsPerPair, kSmsPerPair, room);
  add_roomiest(site, shape.blocks - site.sms.size(), 1, room);
  return site;
}

}  // namespace

// Each cluster goes to the group that offers it the most room. Equal groups take turns, the lone pairs first.
std::vector<SmId> plan_clusters(std::span<const std::vector<SmId>> groups, ClusterShape shape,
                                std::vector<uint32_t> room, uint64_t most_blocks) {
  std::vector<Site> sites;
  for (const std::vector<SmId>& group : groups) {
    sites.insert(is_lone_pair(group) ? sites.begin() : sites.end(), best_site(group, shape, room));
  }
  std::vector<SmId> plan;
  while (plan.size() < most_blocks) {
    const auto best = std::ranges::max_element(sites, {}, &Site::room);
    if (best->room == 0) break;
    plan.insert(plan.end(), best->sms.begin(), best->sms.end());
    for (const SmId sm : best->sms) --room[sm];
    *best = best_site(best->group, shape, room);
    std::rotate(best, best + 1, sites.end());
  }
  return plan;
}

}  // namespace gridlock::gpu
