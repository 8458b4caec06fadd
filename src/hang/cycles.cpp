#include "hang/cycles.h"

#include <algorithm>
#include <numeric>

namespace gridlock::hang {
namespace {

using Event = Trace::Event;
using StopKind = abi::Stop::Kind;
using Series = std::vector<uint64_t>;  // a hash for each turn of a loop

constexpr uint32_t kClusterBarrier = abi::kBarrierIds;
constexpr size_t kLongestPeriod = 1 << 17;

bool has_period(const Series& series, size_t period) {
  return std::equal(series.begin() + period, series.end(), series.begin());
}

// From the longest border, as in Knuth, Morris and Pratt's search.
size_t least_period(const Series& series) {
  std::vector<size_t> borders(series.size() + 1);
  for (size_t end = 1, border = 0; end < series.size(); ++end) {
    while (border > 0 && series[end] != series[border]) border = borders[border];
    if (series[end] == series[border]) ++border;
    borders[end + 1] = border;
  }
  return series.size() - borders.back();
}

// Splits each wait until all of its lanes took part in the same events.
std::vector<Wait> lanes_that_did_the_same(const engine::Block& block, Trace& trace) {
  std::vector<Wait> waits = current_waits(block);
  for (size_t index = 0; index < waits.size(); ++index) {
    for (const Event& event : trace.of(block, waits[index].warp).events) {
      const LaneMask lanes = waits[index].lanes;
      if ((lanes & event.lanes) == 0 || (lanes & ~event.lanes) == 0) continue;
      waits.push_back(waits[index]);
      waits.back().lanes &= ~event.lanes;
      waits[index].lanes &= event.lanes;
    }
  }
  return waits;
}

class CycleFinder {
 public:
  CycleFinder(Wait wait, const Trace::OfWarp& trace) : info_(wait.info()), trace_(trace), cycle_{std::move(wait)} {
    for (const Event& event : trace.events) {
      if ((event.lanes & cycle_.wait.lanes) != 0) events_.push_back(&event);
    }
  }

  std::variant<Cycle, Doubt> find() {
    if (events_.empty()) return std::move(cycle_);
    Wait& wait = cycle_.wait;
    wait.loop = outermost_loop();
    if (wait.loop == abi::kNoLoop) return doubt(Doubt::Kind::kChanging);
    const abi::Loop& loop = info_.loops[wait.loop];
    wait.kind = Wait::Kind::kLoop;
    wait.position = loop.position;
    if (loop.counted) return doubt(can_repeat_around(loop) ? Doubt::Kind::kChanging : Doubt::Kind::kCounting);

    collect_series();
    const auto is_timed = [&](uint32_t site) { return cycle_.clock_reads.contains(site); };
    if (std::ranges::any_of(loop.exits.sites, is_timed)) return doubt(Doubt::Kind::kTimed);
    cycle_.period = find_period(loop);
    if (cycle_.period == 0) return doubt(Doubt::Kind::kChanging);
    const auto is_meeting = [&](uint32_t site) { return info_.sites[site].kind == abi::Site::Kind::kMeet; };
    cycle_.exchanges |= std::ranges::any_of(loop.exits.sites, is_meeting);
    cycle_.turns = turns_;

    for (uint32_t index = 0; index < carried_.size(); ++index) {
      if (!has_period(carried_[index], cycle_.period)) cycle_.changing_carried.insert(index);
    }
    for (const auto& [site, series] : reads_) {
      if (!has_period(series, cycle_.period)) cycle_.changing_sites.insert(site);
    }
    for (const auto& [key, touch] : trace_.touches) {
      if ((touch.lanes & wait.lanes) != 0) cycle_.touches.push_back(touch);
    }
    return std::move(cycle_);
  }

 private:
  [[nodiscard]] Doubt doubt(Doubt::Kind kind) const { return {kind, info_.positions[cycle_.wait.position].where}; }

  [[nodiscard]] bool is_yield(const Event& event) const {
    return event.kind == Event::Kind::kStop && info_.stops[event.number].kind == StopKind::kYield;
  }

  // The loop that the lanes went round and never left, if there is one.
  [[nodiscard]] uint32_t outermost_loop() const {
    uint32_t loop = abi::kNoLoop;  // outer loops have lower numbers
    for (const Event* event : events_) loop = is_yield(*event) ? std::min(loop, event->loop) : loop;
    const auto is_inside = [&](const Event* event) { return info_.encloses(loop, event->loop); };
    return std::ranges::all_of(events_, is_inside) ? loop : abi::kNoLoop;
  }

  [[nodiscard]] bool can_repeat_around(const abi::Loop& loop) const {
    return loop.parent != abi::kNoLoop &&
           (!info_.loops[loop.parent].counted || can_repeat_around(info_.loops[loop.parent]));
  }

  [[nodiscard]] uint64_t hash_row(size_t row) const {
    uint64_t hash = 1;
    for (const unsigned lane : EachLane{cycle_.wait.lanes}) hash = engine::mix(hash, trace_.rows[row][lane]);
    return hash;
  }

  // A turn runs from one yield at the loop's back edge to the next, and starts with the values carried there.
  void collect_series() {
    const auto starts_turn = [&](const Event* event) { return is_yield(*event) && event->loop == cycle_.wait.loop; };
    turns_ = std::ranges::count_if(events_, starts_turn) - 1;
    carried_.assign(info_.loops[cycle_.wait.loop].carried.size(), Series(turns_));
    size_t turn = -1;
    for (const Event* event : events_) {
      if (starts_turn(event) && ++turn < turns_) {
        for (size_t index = 0; index < carried_.size(); ++index)
          carried_[index][turn] = hash_row(event->first_row + index);
      } else if (event->kind == Event::Kind::kAccess && event->rows > 0 && turn < turns_) {
        uint64_t& hash = reads_.try_emplace(event->number, turns_).first->second[turn];
        hash = engine::mix(hash, hash_row(event->first_row));
      } else if (event->kind == Event::Kind::kCall) {
        const abi::Effect effect = info_.sites[event->number].effect;
        if (effect == abi::Effect::kClock || effect == abi::Effect::kOpaque) cycle_.clock_reads.insert(event->number);
      } else if (event->kind == Event::Kind::kStop) {
        const abi::Stop& stop = info_.stops[event->number];
        cycle_.exchanges |= stop.kind == StopKind::kMeet || stop.barrier.kind == abi::BarrierKind::kCount;
      }
    }
  }

  // The least period of all that the exits depend on, seen at least twice over; or 0.
  [[nodiscard]] size_t find_period(const abi::Loop& loop) const {
    Series state(turns_);
    const auto include = [&](const Series& series) {
      std::ranges::transform(state, series, state.begin(), engine::mix);
    };
    for (const uint32_t index : loop.exits.carried) include(carried_[index]);
    for (const uint32_t site : loop.exits.sites) {
      if (reads_.contains(site)) include(reads_.at(site));
    }
    const size_t period = least_period(state);
    return 2 * period < turns_ ? period : 0;
  }

  const abi::KernelInfo& info_;
  const Trace::OfWarp& trace_;
  Cycle cycle_;
  std::vector<const Event*> events_;
  size_t turns_ = 0;
  std::vector<Series> carried_;
  std::map<uint32_t, Series> reads_;
};

// What lanes get from a vote or a shuffle depends on how their periods line up, so every way must have been seen.
bool exchanges_have_repeated(std::span<const Cycle> of_block) {
  size_t common = 1;
  for (const Cycle& cycle : of_block)
    common = cycle.exchanges ? std::min(std::lcm(common, cycle.period), kLongestPeriod) : common;
  return std::ranges::all_of(of_block, [&](const Cycle& cycle) {
    return !cycle.exchanges || (common < kLongestPeriod && 2 * common < cycle.turns);
  });
}

uint32_t barrier_of(const abi::Stop& stop, uint32_t id) {
  return stop.barrier.kind >= abi::BarrierKind::kClusterArrive ? kClusterBarrier : id;
}

// Lanes that stood still at a barrier might yet be released, if others arrived at it meanwhile.
bool may_be_released(const engine::Cluster& cluster, const Wait& wait, Trace& trace) {
  const abi::KernelInfo& info = wait.info();
  if (info.stops[wait.stop].kind != StopKind::kBarrier) return false;
  const auto& parts = wait.block->warps()[wait.warp].parts;
  const auto part = std::ranges::find_if(parts, [&](const engine::Part& p) { return (p.lanes & wait.lanes) != 0; });
  const uint32_t barrier = barrier_of(info.stops[wait.stop], part->header().barrier_id);
  const auto arrives = [&](const Event& event) {
    return event.kind == Event::Kind::kStop && info.stops[event.number].kind == StopKind::kBarrier &&
           barrier_of(info.stops[event.number], event.barrier_id) == barrier;
  };
  for (const engine::Block& block : cluster.blocks()) {
    if (barrier != kClusterBarrier && &block != wait.block) continue;
    for (uint32_t warp = 0; warp < block.warps().size(); ++warp) {
      if (std::ranges::any_of(trace.of(block, warp).events, arrives)) return true;
    }
  }
  return false;
}

bool is_preempted(const Wait& wait) { return wait.info().stops[wait.stop].kind == StopKind::kPreempt; }

bool saw_an_exit(const engine::Block& block, Trace& trace) {
  const auto exits = [](const Event& event) { return event.kind == Event::Kind::kStop && event.number == 0; };
  for (uint32_t warp = 0; warp < block.warps().size(); ++warp) {
    const std::vector<Event>& events = trace.of(block, warp).events;
    const LaneMask live = block.warps()[warp].live_lanes();
    if (std::ranges::any_of(events, [&](const Event& event) { return exits(event) || (event.lanes & ~live) != 0; }))
      return true;
  }
  return false;
}

}  // namespace

std::variant<std::vector<Cycle>, Doubt> find_cycles(const engine::Cluster& cluster, Trace& trace) {
  std::vector<Cycle> cycles;
  for (const engine::Block& block : cluster.blocks()) {
    if (trace.overflowed() || saw_an_exit(block, trace)) return Doubt{};
    const size_t first = cycles.size();
    for (const Wait& wait : lanes_that_did_the_same(block, trace)) {
      auto found = CycleFinder(wait, trace.of(block, wait.warp)).find();
      if (const auto* doubt = std::get_if<Doubt>(&found)) return *doubt;
      const Cycle& cycle = cycles.emplace_back(std::get<Cycle>(std::move(found)));
      const bool stood_still = cycle.period == 0;
      if (stood_still &&
          (wait.kind == Wait::Kind::kLoop || is_preempted(wait) || may_be_released(cluster, wait, trace)))
        return Doubt{};
    }
    if (!exchanges_have_repeated(std::span(cycles).subspan(first))) {
      return Doubt{Doubt::Kind::kChanging, block.grid().info().positions[cycles.back().wait.position].where};
    }
  }
  return cycles;
}

}  // namespace gridlock::hang
