#include "hang/scene.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/cluster.h"
#include "hang/wording.h"
#include "support/ranges_text.h"
#include "support/wording.h"

namespace gridlock::hang {
namespace {

using Needs = Crowd::Needs;

constexpr size_t kMostLabels = 4;

bool is_global(const Spot& spot) { return spot.place.space == abi::Space::kGlobal; }

Needs needs_of(const Wait& wait) {
  if (wait.kind == Wait::Kind::kHeld) return Needs::kOwnWarp;
  if (wait.kind == Wait::Kind::kBlocked)
    return wait.info().stops[wait.stop].whole_block ? Needs::kWholeBlock : Needs::kBarrier;
  const Spot* spot = main_spot(wait);
  if (spot == nullptr) return wait.follows ? Needs::kOtherLanes : Needs::kNothing;
  if (is_mbarrier(wait, *spot)) return Needs::kMbarrier;
  if (!is_global(*spot)) return Needs::kSharedMemory;
  return is_grid_barrier(wait, *spot) ? Needs::kGridBarrier : Needs::kGlobalMemory;
}

// A loop is shown at the load that it waits on.
const abi::Position& position_of(const Wait& wait) {
  const Spot* spot = main_spot(wait);
  return wait.info().positions[spot == nullptr ? wait.position : wait.info().sites[spot->site].position];
}

// A helper that waits is used all over a program, so its own line says little.
std::string callers_text(const abi::Position& position) {
  std::string text;
  for (const SourceLine& call : position.callers)
    text += (text.empty() ? " Called from " : ", from ") + line_text(call);
  return text.empty() ? text : text + ".";
}

// "1 thread in each of 78 blocks (blocks 0-77)"
std::string who(const Crowd& crowd) {
  const Wait& first = *crowd.waits[0];
  const engine::Grid& grid = first.block->grid();
  std::set<uint64_t> blocks;
  for (const Wait* wait : crowd.waits) blocks.insert(grid.launch.grid.index_of(wait->block->place()));
  const std::string list = numbered("block", {blocks.begin(), blocks.end()});
  if (crowd.threads == 1) return engine::thread_text({*first.block, first.warp, first_lane(first.lanes), 0});
  if (blocks.size() == 1) return fmt::format("{} of {}", counted(crowd.threads, "thread"), list);
  if (crowd.threads == blocks.size() * grid.launch.needs.threads)
    return fmt::format("{} ({})", counted(blocks.size(), "block"), list);
  return fmt::format("{} in {} ({})", counted(crowd.threads, "thread"), counted(blocks.size(), "block"), list);
}

std::string what(const Crowd& crowd, const engine::Machine& machine, bool proved) {
  const Wait& first = *crowd.waits[0];
  const std::string_view s = crowd.threads == 1 ? "s" : "";
  if (first.kind == Wait::Kind::kHeld) return "cannot go on from here until the rest of the warp leaves its loop.";
  if (first.kind == Wait::Kind::kBlocked) return fmt::format("wait{} here: {}", s, blocked_text(first));
  if (!proved) return fmt::format("go{} round this loop.", s.empty() ? "" : "es");
  if (crowd.needs == Needs::kOtherLanes)
    return fmt::format("wait{} in this loop for what other threads of the block see.", s);
  if (crowd.needs == Needs::kNothing)
    return fmt::format("go{} round this loop, whose exit reads no memory and never changes.", s.empty() ? "" : "es");
  std::set<const std::byte*> words;
  for (const Wait* wait : crowd.waits) {
    for (const Spot& spot : wait->watched) words.insert(spot.place.storage);
  }
  const std::string others = words.size() > 1 ? fmt::format(" {} watched in all.", counted(words.size(), "place")) : "";
  return fmt::format("wait{} here: {}{}", s, watched_text(first, *main_spot(first), machine), others);
}

}  // namespace

std::vector<Crowd> gather_crowds(std::span<const Wait> waits, const engine::Machine& machine, bool proved) {
  std::set<const engine::Cluster*> open_to_help;
  for (const Wait& wait : waits) {
    if (std::ranges::any_of(wait.watched, is_global)) open_to_help.insert(&wait.block->cluster());
  }
  std::map<std::tuple<uint64_t, Needs, uint32_t, std::vector<SourceLine>>, Crowd> by_place;
  for (const Wait& wait : waits) {
    const abi::Position& position = position_of(wait);
    Crowd& crowd = by_place[{wait.block->grid().serial, needs_of(wait), position.instruction, position.callers}];
    crowd.waits.push_back(&wait);
    crowd.threads += std::popcount(wait.lanes);
    crowd.beyond_help |= !open_to_help.contains(&wait.block->cluster());
    crowd.host_visible |= std::ranges::any_of(wait.watched, [](const Spot& spot) { return spot.place.host_visible; });
  }
  std::vector<Crowd> crowds;
  for (auto& [key, crowd] : by_place) {
    std::ranges::sort(crowd.waits, {}, [](const Wait* wait) {
      return std::tuple(wait->block->grid().launch.grid.index_of(wait->block->place()), wait->warp,
                        first_lane(wait->lanes));
    });
    const Wait& first = *crowd.waits[0];
    crowd.kernel = first.block->grid().name();
    crowd.needs = needs_of(first);
    crowd.awaits_bytes = crowd.needs == Needs::kMbarrier && has_unbalanced_bytes(*main_spot(first));
    crowd.label = {position_of(first).where,
                   fmt::format("{} {}{}", who(crowd), what(crowd, machine, proved), callers_text(position_of(first)))};
    crowds.push_back(std::move(crowd));
  }
  std::ranges::sort(crowds, {},
                    [](const Crowd& crowd) { return std::tie(crowd.threads, crowd.label.where, crowd.label.text); });
  return crowds;
}

void add_labels(report::Finding& finding, std::span<const Crowd> crowds, const Crowd& root) {
  finding.kernel = root.kernel;
  finding.labels.push_back(root.label);
  uint64_t threads_left_out = 0;
  uint64_t places_left_out = 0;
  for (const Crowd& crowd : crowds) {
    const bool same_call =
        crowd.needs == Needs::kWholeBlock && crowd.label.where == root.label.where && root.needs != crowd.needs;
    if (&crowd == &root || same_call) continue;
    if (finding.labels.size() == kMostLabels) {
      threads_left_out += crowd.threads;
      ++places_left_out;
      continue;
    }
    finding.labels.push_back(crowd.label);
    if (crowd.kernel != root.kernel) finding.labels.back().text.insert(0, fmt::format("in {}, ", crowd.kernel));
  }
  if (threads_left_out > 0) {
    finding.facts.push_back({"elsewhere", fmt::format("{} at {}", counted(threads_left_out, "more thread"),
                                                      counted(places_left_out, "other place"))});
  }
}

}  // namespace gridlock::hang
