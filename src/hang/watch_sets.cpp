#include "hang/watch_sets.h"

#include <algorithm>

namespace gridlock::hang {
namespace {

using abi::Space;

// What the proof relies on in one cycle.
class Reliance {
 public:
  Reliance(Cycle& cycle, Cells& cells)
      : cycle_(cycle), cells_(cells), loop_(cycle.wait.info().loops[cycle.wait.loop]), matters_(loop_.writes.size()) {
    rely_on(loop_.exits);
    // What it keeps in local memory is as much its own state as its registers are.
    while (follow_writes(true)) {
    }
    cycle.wait.endless = watched().empty();
  }

  [[nodiscard]] std::vector<Spot> watched() const {
    std::vector<Spot> spots;
    for (const Trace::Touch& touch : cycle_.touches) {
      const Space space = touch.spot.place.space;
      const bool others_see = space == Space::kGlobal || space == Space::kShared;
      if (touch.reads && others_see && sites_.contains(touch.spot.site)) spots.push_back(touch.spot);
    }
    return spots;
  }
  [[nodiscard]] Wait& wait() const { return cycle_.wait; }

  // A write to watched memory must go on writing the same. Returns whether another such write was found.
  bool follow_writes(bool only_local) {
    bool found = false;
    for (size_t index = 0; index < loop_.writes.size(); ++index) {
      if (matters_[index] || !reaches_watched(loop_.writes[index], only_local)) continue;
      found = matters_[index] = true;
      rely_on(loop_.writes[index].value);
    }
    return found;
  }

  // `in_step`: every loop in the cluster repeats in each turn.
  [[nodiscard]] std::optional<Doubt> judge(bool in_step) const {
    const auto doubt = [&](Doubt::Kind kind) {
      return Doubt{kind, cycle_.wait.info().positions[loop_.position].where};
    };
    if (std::ranges::any_of(sites_, [&](uint32_t site) { return cycle_.clock_reads.contains(site); }))
      return doubt(Doubt::Kind::kTimed);
    const auto wavers = [&](const Trace::Touch& touch) {
      if (!touch.reads || !sites_.contains(touch.spot.site) || !cells_.has_changed(touch.spot)) return false;
      // Memory that only this thread sees, or that a block passes on through its barriers, may go round with the loop.
      const Space space = touch.spot.place.space;
      const bool ordered =
          space == Space::kLocal || (space == Space::kShared && in_step && !cells_.synchronises(touch.spot));
      return !ordered || cycle_.changing_sites.contains(touch.spot.site);
    };
    if (relies_on_change_ || std::ranges::any_of(cycle_.touches, wavers)) return doubt(Doubt::Kind::kMemoryChanges);
    return std::nullopt;
  }

 private:
  void rely_on(const abi::Dependence& dependence) {
    for (const uint32_t index : dependence.carried) relies_on_change_ |= cycle_.changing_carried.contains(index);
    sites_.insert(dependence.sites.begin(), dependence.sites.end());
    for (const Trace::Touch& touch : cycle_.touches) {
      if (touch.reads && sites_.contains(touch.spot.site)) cells_.watch(touch.spot);
    }
  }

  [[nodiscard]] bool reaches_watched(const abi::Loop::Write& write, bool only_local) const {
    const uint32_t bytes = cycle_.wait.info().sites[write.site].bytes();
    return std::ranges::any_of(cycle_.touches, [&](const Trace::Touch& touch) {
      const Spot& spot = touch.spot;
      if (only_local && spot.place.space != Space::kLocal) return false;
      if (!write.fixed) return spot.site == write.site && touch.writes && cells_.is_watched(spot);
      return touch.reads && spot.place.space == Space::kLocal && sites_.contains(spot.site) &&
             spot.place.address < write.address + bytes && write.address < spot.place.address + spot.bytes;
    });
  }

  Cycle& cycle_;
  Cells& cells_;
  const abi::Loop& loop_;
  std::set<uint32_t> sites_;
  std::vector<bool> matters_;  // by write
  bool relies_on_change_ = false;
};

}  // namespace

std::optional<Doubt> judge_memory(std::vector<Cycle>& cycles, Cells& cells) {
  std::vector<Reliance> reliances;
  std::set<const engine::Cluster*> out_of_step;
  for (Cycle& cycle : cycles) {
    if (cycle.period > 0) reliances.emplace_back(cycle, cells);
    if (cycle.period > 1) out_of_step.insert(&cycle.wait.block->cluster());
  }
  std::set<const engine::Block*> watching;
  for (const Reliance& reliance : reliances) {
    if (!reliance.wait().endless) watching.insert(reliance.wait().block);
  }
  for (Cycle& cycle : cycles)
    cycle.wait.follows = cycle.wait.endless && cycle.exchanges && watching.contains(cycle.wait.block);
  for (bool grew = true; std::exchange(grew, false);) {
    for (Reliance& reliance : reliances) grew |= reliance.follow_writes(false);
  }
  for (const Reliance& reliance : reliances) {
    if (auto doubt = reliance.judge(!out_of_step.contains(&reliance.wait().block->cluster()))) return doubt;
    reliance.wait().watched = reliance.watched();
  }
  return std::nullopt;
}

}  // namespace gridlock::hang
