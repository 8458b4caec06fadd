#include "checks/comparison.h"

#include <algorithm>

#include "checks/cells.h"
#include "support/numbers.h"
#include "support/vectorised.h"

namespace gridlock::checks {
namespace {

using Slot = History::Slot;
constexpr uint32_t kWord = History::kWordBytes;

// How much an earlier access is worth keeping: the further away its thread, the less can order it before later ones.
enum Worth : uint8_t { kNothing, kOrderedWrite, kOtherLane, kOtherWarp, kOtherBlock, kOtherTask, kWriteBonus };

// Two places cannot have one word if the words ascend.
[[gnu::always_inline]] inline bool may_overlap(const Addresses& words, LaneMask places) {
  const LaneMask after_first = low_bits(std::bit_width(places)) & ~low_bits(first_lane(places) + 1);
  return (after_first & words.shifted().at_least(words)) != 0;
}

class Comparison {
 public:
  // `lanes` says which lane acts at each place.
  [[gnu::always_inline]] Comparison(const Visit& visit, const Stamps& lanes)
      : visit_(visit),
        record_(visit.history.record(visit.stamp)),
        own_{lanes.raw | visit.stamp},
        floor_(visit.task.follows_all ? visit.history.task_floor() : visit.history.floor()) {}

  [[gnu::always_inline]] void words(const Addresses& addresses, LaneMask places) {
    const LaneMask starts = run_starts(addresses, places);
    if (std::has_single_bit(starts))
      return compare_planes(DenseCells<false>(visit_.history, addresses, starts, places),
                            {addresses, 0, places, false});
    const Step step{addresses, 0, places, may_overlap(addresses, places)};
    if (std::popcount(starts) == 2)
      return compare_planes(DenseCells<true>(visit_.history, addresses, starts, places), step);
    compare_planes(ScatteredCells(visit_.history, addresses, places), step);
  }

  [[gnu::always_inline]] void bytes(const Addresses& addresses, LaneMask places) {
    const Addresses aligned{addresses.raw & ~uint64_t{kWord - 1}};
    for (unsigned byte = 0; byte < kWord; ++byte) {
      const LaneMask there = places & addresses.equal({aligned.raw + byte});
      if (there == 0) continue;
      ScatteredCells cells(visit_.history, aligned, there);
      cells.split(there);
      compare(cells, {aligned, byte, there, may_overlap(aligned, there)});
    }
  }

  // Does what `compare` would, for a thread's plain access. Returns false, with nothing done, if that takes more than
  // the history's marks. With `repeats`, other lanes reach these words too.
  [[gnu::always_inline]] bool try_by_marks(HalfRows cells, LaneMask places, bool repeats) {
    if (cells.is_split()) return false;
    const Stamps written = cells.load(History::kWrite, floor_.era);
    const Stamps older = cells.load(History::kOlder, floor_.era);
    const Stamps recent = cells.load(History::kRecent, floor_.era);
    if (const LaneMask live = places & written.at_least(floor_.stamp); live != 0) {
      if ((live & ~(written.at_least(visit_.history.mark(History::kWarp)) & ~by_other_lanes(written))) != 0)
        return false;
    }
    Stamps older_worth{};
    Stamps recent_worth{};
    if (!are_known_reads(older, places, older_worth) || !are_known_reads(recent, places, recent_worth)) return false;
    const LaneMask demoted = ~older_worth.at_least(recent_worth);
    if ((repeats || cells.overlap()) &&
        (record_.writes || (places & ~demoted & ~older_worth.at_least(kOtherLane)) != 0))
      return false;
    cells.store(record_.writes ? History::kWrite : History::kRecent, places, own_);
    cells.store(History::kOlder, demoted, recent);
    return true;
  }

 private:
  struct Step {
    const Addresses& words;
    unsigned byte;
    LaneMask places;
    bool overlaps;  // two places may have one word
  };

  [[nodiscard, gnu::always_inline]] LaneMask by_other_lanes(const Stamps& stamps) const {
    return Stamps{stamps.raw ^ own_.raw}.with_any(kLaneBits);
  }

  [[gnu::always_inline]] bool are_known_reads(const Stamps& stamps, LaneMask places, Stamps& worth) const {
    const LaneMask live = places & stamps.at_least(floor_.stamp);
    return live == 0 || ((live & stamps.with_any(kWritesBit)) == 0 && judge_by_marks(stamps, live, worth) == live);
  }

  [[gnu::always_inline]] void compare_planes(auto&& cells, Step step) {
    for (; step.byte < kWord && step.places != 0; ++step.byte, step.places = cells.split_places()) compare(cells, step);
  }

  [[gnu::always_inline]] void compare(auto& cells, const Step& step) {
    const auto& [words, byte, places, overlaps] = step;
    const Stamps written = cells.load(byte, History::kWrite, places, floor_.era);
    const Stamps written_worth = judge(step, written);
    const Stamps older_worth = judge(step, cells.load(byte, History::kOlder, places, floor_.era));
    bool& has_other_writes = visit_.history.has_other_writes;
    // What many blocks read soon has an older stamp that no other read can better.
    if (!record_.writes && !has_other_writes && (places & ~older_worth.at_least(kOtherBlock)) == 0)
      return cells.store(byte, History::kRecent, places, own_);

    const Stamps recent = cells.load(byte, History::kRecent, places, floor_.era);
    const Stamps recent_worth = judge(step, recent);
    const bool plain_write = record_.writes && !record_.strong;
    const Slot slot = plain_write ? History::kWrite : History::kRecent;
    const LaneMask demoted = ~older_worth.at_least(plain_write ? written_worth : recent_worth);
    cells.store(byte, slot, places, own_);
    cells.store(byte, History::kOlder, demoted, plain_write ? written : recent);
    has_other_writes |= record_.writes && (record_.strong || demoted != 0 || overlaps);

    const LaneMask has_room = places & ~demoted & ~older_worth.at_least(kOtherLane);
    if (!overlaps || (has_room == 0 && !plain_write)) return;
    const Stamps stored = cells.load(byte, slot, places, floor_.era);
    const LaneMask overwritten = places & ~stored.equal(own_);
    cells.store(byte, History::kOlder, overwritten & has_room, own_);
    for (const unsigned place : EachLane{plain_write ? overwritten : 0}) {
      visit_.handler.handle({record_, own_.raw[place] & kLaneBits, record_, stored.raw[place] & kLaneBits,
                             words.raw[place] + byte, true});
    }
  }

  // Reports the conflicts with these earlier accesses, one record at a time, and returns their Worth.
  [[gnu::always_inline]] Stamps judge(const Step& step, const Stamps& stamps) {
    Stamps worth{};
    LaneMask left = step.places & stamps.at_least(floor_.stamp);
    if (left == 0) return worth;
    left &= ~judge_by_marks(stamps, left & ~stamps.with_any(kWritesBit), worth);
    while (left != 0) {
      const Stamp stamp = stamps.raw[first_lane(left)] | kLaneBits;
      const LaneMask alike = left & Stamps{stamps.raw | kLaneBits}.equal(stamp);
      left &= ~alike;
      const Record& earlier = visit_.history.record(stamp);
      const LaneMask unordered = find_unordered(earlier, stamps, alike);
      if (earlier.writes && earlier.strong && !record_.writes) worth.set(alike, kOrderedWrite);
      if (unordered == 0) continue;
      worth.set(unordered, distance_to(earlier) + (earlier.writes ? kWriteBonus : 0));
      if (!earlier.writes && !record_.writes) continue;
      if (earlier.strong && record_.strong && are_in_scope(visit_.timeline, earlier, record_)) continue;
      for (const unsigned place : EachLane{unordered}) {
        visit_.handler.handle({earlier, stamps.raw[place] & kLaneBits, record_, own_.raw[place] & kLaneBits,
                               step.words.raw[place] + step.byte, false});
      }
    }
    return worth;
  }

  // Gives the Worth of some `reads` without looking at their records, and returns which. Against another read, a
  // wrong guess only keeps a less useful stamp.
  [[gnu::always_inline]] LaneMask judge_by_marks(const Stamps& stamps, LaneMask reads, Stamps& worth) const {
    if (reads == 0 || visit_.block == nullptr) return 0;
    const History& history = visit_.history;
    const LaneMask of_warp = reads & stamps.at_least(history.mark(History::kWarp));
    const LaneMask other_lanes = of_warp & by_other_lanes(stamps);
    if (record_.writes) return record_.actor == kThreads ? of_warp & ~other_lanes : 0;
    if (record_.actor != kThreads) return 0;
    const LaneMask of_time = reads & stamps.at_least(history.mark(History::kTime));
    const bool knows_no_others = visit_.task.follows_all && !visit_.block->has_views();
    const LaneMask of_others = knows_no_others ? reads & ~stamps.at_least(history.mark(History::kBlock)) : 0;
    worth.set(other_lanes, kOtherLane);
    worth.set(of_time & ~of_warp, kOtherWarp);
    worth.set(of_others, kOtherBlock);
    return of_time | of_others;
  }

  [[nodiscard]] Worth distance_to(const Record& earlier) const {
    if (earlier.task != record_.task) return kOtherTask;
    if (earlier.block != record_.block) return kOtherBlock;
    return earlier.warp != record_.warp ? kOtherWarp : kOtherLane;
  }

  [[nodiscard, gnu::always_inline]] LaneMask find_unordered(const Record& earlier, const Stamps& stamps,
                                                            LaneMask places) const {
    const BlockOrder* block = visit_.block;
    const Worth distance = distance_to(earlier);
    if (distance == kOtherTask) {
      if (visit_.timeline.task(earlier.task).is_over_in(visit_.task.known)) return 0;
    } else if (block == nullptr) {
      return 0;
    } else if (distance != kOtherBlock && earlier.actor == kThreads) {
      if (earlier.time < block->block_time()) return 0;
      if (distance == kOtherLane) {
        if (earlier.time < block->warp_time(record_.warp)) return 0;
        places &= by_other_lanes(stamps);
      }
    }
    if (places == 0 || (distance != kOtherTask && !block->has_views())) return places;
    const Task& theirs = visit_.timeline.task(earlier.task);
    for (const unsigned place : EachLane{places}) {
      const unsigned their_lane = stamps.raw[place] & kLaneBits;
      if (block != nullptr ? block->knows(record_.warp, own_.raw[place] & kLaneBits, theirs, earlier, their_lane)
                           : covers(visit_.task.known, theirs, earlier, their_lane))
        places &= ~lane_bit(place);
    }
    return places;
  }

  const Visit& visit_;
  const Record& record_;
  const Stamps own_;
  const History::Floor floor_;
};

}  // namespace

bool are_in_scope(const Timeline& timeline, const Record& one, const Record& other) {
  const abi::Scope scope = std::min(one.scope, other.scope);
  if (scope == abi::Scope::kSystem || (one.task == other.task && scope == abi::Scope::kGpu)) return true;
  const Task& task = timeline.task(one.task);
  if (scope == abi::Scope::kGpu) return task.device == timeline.task(other.task).device;
  if (one.task != other.task) return false;
  return one.block == other.block ||
         (scope == abi::Scope::kCluster && task.cluster_of(one.block) == task.cluster_of(other.block));
}

GRIDLOCK_VECTORISED bool try_plain_words(const Visit& visit, const PerLane<uint64_t>& addresses, uint64_t address_mask,
                                         LaneMask lanes) {
  constexpr unsigned kHalf = HalfRows::kHalf;
  const auto try_from = [&](uint64_t back, LaneMask places, bool repeats) __attribute__((always_inline)) {
    const uint64_t low = (addresses[0] & address_mask) - back;
    const uint64_t high = (addresses[kHalf] & address_mask) - back;
    if (!HalfRows::is_in_one_page(low) || !HalfRows::is_in_one_page(high)) return false;
    return Comparison(visit, Stamps::lane_numbers()).try_by_marks({visit.history, low, high}, places, repeats);
  };
  if (HalfRows::go_up_by(addresses, kWord)) return try_from(0, lanes, false);
  // If each half reaches one word, its last lane stands for it, at the end of a row.
  return lanes == kAllLanes && HalfRows::go_up_by(addresses, 0) &&
         try_from(HalfRows::kBytes - kWord, lane_bit(kHalf - 1) | lane_bit(kWarpSize - 1), true);
}

GRIDLOCK_VECTORISED void compare_lanes(const Visit& visit, const PerLane<uint64_t>& addresses, uint64_t address_mask,
                                       uint32_t bytes, LaneMask lanes) {
  Comparison comparison(visit, Stamps::lane_numbers());
  const Addresses starts{Addresses::from(addresses.data()).raw & address_mask};
  if (const Record& record = visit.history.record(visit.stamp); record.strong || !record.writes) {
    // Of neighbours that read one address, there is room for two.
    const LaneMask repeats = lanes & lanes << 1 & starts.equal(starts.shifted());
    lanes &= ~(repeats & repeats >> 1);
  }
  for (uint32_t offset = 0; bytes < kWord && offset < bytes; ++offset) comparison.bytes({starts.raw + offset}, lanes);
  for (uint32_t offset = 0; offset + kWord <= bytes; offset += kWord) comparison.words({starts.raw + offset}, lanes);
}

GRIDLOCK_VECTORISED void compare_stretch(const Visit& visit, uint64_t address, uint64_t bytes, unsigned lane) {
  Comparison comparison(visit, {Stamps::Raw(lane)});
  const Addresses places = Addresses::lane_numbers();
  for (const uint64_t end = address + bytes; address < end;) {
    const uint64_t words = address % kWord == 0 ? std::min<uint64_t>((end - address) / kWord, kWarpSize) : 0;
    if (words == 0) {
      comparison.bytes({places.raw + address++}, 1);
    } else {
      comparison.words({places.raw * kWord + address}, low_bits(words));
      address += words * kWord;
    }
  }
}

}  // namespace gridlock::checks
