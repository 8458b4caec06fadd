// The shadow of one word for each of 32 places, in two forms with one interface.
#pragma once

#include "checks/history.h"
#include "checks/vectors.h"

namespace gridlock::checks {

using Stamps = Vector<Stamp>;
using Addresses = Vector<uint64_t>;

// The places at which a run of consecutive words starts, within one page.
[[gnu::always_inline]] inline LaneMask run_starts(const Addresses& words, LaneMask places) {
  const LaneMask continuing =
      words.equal({words.shifted().raw + History::kWordBytes}) & words.with_any(History::kPageBytes - 1);
  return places & ~(continuing & places << 1);
}

// Places with consecutive words.
struct Run {
  History::Page* page;
  LaneMask places;
  int32_t offset;  // of place 0 in the page, in words

  // From the lowest of `starts` up to the next.
  [[gnu::always_inline]] static Run at(History& history, uint64_t address, LaneMask starts, LaneMask places) {
    const unsigned first = first_lane(starts);
    const LaneMask later = starts & (starts - 1);
    return {&history.page(address), places & (kAllLanes << first) & ((later & -later) - 1),
            static_cast<int32_t>(address % History::kPageBytes / History::kWordBytes - first)};
  }

  [[nodiscard]] LaneMask split_places() const { return page->split ? places : 0; }
  // Place 0's, if there are any.
  [[nodiscard]] const Stamp* stamps(unsigned byte, History::Slot slot) const {
    const Stamp* plane = page->planes[byte][slot];
    return plane == nullptr ? nullptr : plane + offset;
  }
  Stamp* make_stamps(History& history, unsigned byte, History::Slot slot) const {
    Stamp*& plane = page->planes[byte][slot];
    if (plane == nullptr) plane = history.new_stamps();
    return plane + offset;
  }
};

// One or two runs, each moved as a vector: a row of an array, or two rows of a tile.
template <bool kTwo>
class DenseCells {
 public:
  [[gnu::always_inline]] DenseCells(History& history, const Addresses& words, LaneMask starts, LaneMask places)
      : history_(history), first_(Run::at(history, words.raw[first_lane(starts)], starts, places)) {
    starts &= starts - 1;
    if (kTwo) second_ = Run::at(history, words.raw[first_lane(starts)], starts, places);
  }

  [[nodiscard]] LaneMask split_places() const { return first_.split_places() | (kTwo ? second_.split_places() : 0); }

  [[nodiscard, gnu::always_inline]] Stamps load(unsigned byte, History::Slot slot, LaneMask places) const {
    Stamps stamps{};
    load_run(first_, first_.stamps(byte, slot), places, stamps);
    if (kTwo) load_run(second_, second_.stamps(byte, slot), places, stamps);
    return stamps;
  }

  [[gnu::always_inline]] void store(unsigned byte, History::Slot slot, LaneMask places, const Stamps& stamps) {
    if (!kTwo && places == kAllLanes) return stamps.store(kAllLanes, first_.make_stamps(history_, byte, slot));
    if ((first_.places & places) != 0) stamps.store(first_.places & places, first_.make_stamps(history_, byte, slot));
    if (kTwo && (second_.places & places) != 0)
      stamps.store(second_.places & places, second_.make_stamps(history_, byte, slot));
  }

 private:
  [[gnu::always_inline]] static void load_run(const Run& run, const Stamp* from, LaneMask places, Stamps& into) {
    if (from == nullptr) return;
    // The next warps or blocks mostly want what follows.
    const Stamp* ahead = from + first_lane(run.places) + 2 * kWarpSize;
    __builtin_prefetch(ahead);
    if (!kTwo) __builtin_prefetch(ahead + kWarpSize / 2);
    if (!kTwo && places == kAllLanes) {
      into = Stamps::from(from);
    } else {
      into.load(run.places & places, from);
    }
  }

  History& history_;
  Run first_;
  Run second_{};
};

// Any places, moved word by word.
class ScatteredCells {
 public:
  [[gnu::always_inline]] ScatteredCells(History& history, const Addresses& words, LaneMask places) : history_(history) {
    const auto each = std::bit_cast<PerLane<uint64_t>>(words);
    for (const unsigned place : EachLane{places}) {
      pages_[place] = &history.page(each[place]);
      indices_[place] = each[place] % History::kPageBytes / History::kWordBytes;
      if (pages_[place]->split) split_places_ |= lane_bit(place);
    }
  }

  [[nodiscard]] LaneMask split_places() const { return split_places_; }
  void split(LaneMask places) {
    for (const unsigned place : EachLane{places & ~split_places_}) {
      if (!pages_[place]->split) history_.split(*pages_[place]);
    }
  }

  [[nodiscard, gnu::always_inline]] Stamps load(unsigned byte, History::Slot slot, LaneMask places) const {
    PerLane<Stamp> each{};
    for (const unsigned place : EachLane{places}) {
      if (const Stamp* plane = pages_[place]->planes[byte][slot]) each[place] = plane[indices_[place]];
    }
    return Stamps::from(each.data());
  }

  // Where places have one word, the last one's stamp stays.
  [[gnu::always_inline]] void store(unsigned byte, History::Slot slot, LaneMask places, const Stamps& stamps) {
    const auto each = std::bit_cast<PerLane<Stamp>>(stamps);
    for (const unsigned place : EachLane{places}) {
      Stamp*& plane = pages_[place]->planes[byte][slot];
      if (plane == nullptr) plane = history_.new_stamps();
      plane[indices_[place]] = each[place];
    }
  }

 private:
  History& history_;
  PerLane<History::Page*> pages_;
  PerLane<uint32_t> indices_;
  LaneMask split_places_ = 0;
};

}  // namespace gridlock::checks
