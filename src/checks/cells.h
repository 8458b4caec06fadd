// The shadow of one word for each of 32 places, in forms that suit their shape.
#pragma once

#include <algorithm>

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
  [[nodiscard]] const Stamp* stamps(unsigned byte, History::Slot slot, History::Era since) const {
    const Stamp* plane = page->planes[byte][slot];
    return page->stored_in[slot] < since || plane == nullptr ? nullptr : plane + offset;
  }
  Stamp* make_stamps(History& history, unsigned byte, History::Slot slot) const {
    return history.plane_to_store_in(*page, byte, slot) + offset;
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

  [[nodiscard, gnu::always_inline]] Stamps load(unsigned byte, History::Slot slot, LaneMask places,
                                                History::Era since) const {
    Stamps stamps{};
    load_run(first_, first_.stamps(byte, slot, since), places, stamps);
    if (kTwo) load_run(second_, second_.stamps(byte, slot, since), places, stamps);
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

// The usual shape: each half of a warp reaches consecutive words of a page that is not split. Only one address of each
// half is needed to find its stamps, so the CPU can fetch them while it still checks the others.
class HalfRows {
 public:
  static constexpr unsigned kHalf = kWarpSize / 2;
  static constexpr uint64_t kBytes = uint64_t{kHalf} * History::kWordBytes;

  // Do the addresses in each half go up by `step`?
  [[gnu::always_inline]] static bool go_up_by(const PerLane<uint64_t>& addresses, uint64_t step) {
    const auto all = Addresses::from(addresses.data());
    return (all.equal({all.shifted().raw + step}) | lane_bit(0) | lane_bit(kHalf)) == kAllLanes;
  }
  static bool is_in_one_page(uint64_t first) { return first % History::kPageBytes <= History::kPageBytes - kBytes; }

  [[gnu::always_inline]] HalfRows(History& history, uint64_t low, uint64_t high)
      : history_(history), low_(half_at(history, low)), high_(half_at(history, high)) {}

  [[nodiscard]] bool is_split() const { return low_.page->split || high_.page->split; }
  [[nodiscard]] bool overlap() const {
    return low_.page == high_.page && low_.word - high_.word + kHalf - 1 < kWarpSize - 1;
  }

  [[nodiscard, gnu::always_inline]] Stamps load(History::Slot slot, History::Era since) const {
    return Stamps::from_halves(low_.stamps(slot, since), high_.stamps(slot, since));
  }

  [[gnu::always_inline]] void store(History::Slot slot, LaneMask places, const Stamps& stamps) {
    constexpr LaneMask kLow = (LaneMask{1} << kHalf) - 1;
    if (places == kAllLanes) return stamps.store_halves(room_in(low_, slot), room_in(high_, slot));
    if ((places & kLow) != 0) stamps.store(places & kLow, room_in(low_, slot));
    if ((places & ~kLow) != 0) stamps.store(places & ~kLow, room_in(high_, slot) - kHalf);
  }

 private:
  static constexpr std::array<Stamp, kHalf> kNone{};

  struct Half {
    History::Page* page;
    uint32_t word;

    [[nodiscard, gnu::always_inline]] const Stamp* stamps(History::Slot slot, History::Era since) const {
      if (page->stored_in[slot] < since) return kNone.data();
      const Stamp* from = page->planes[0][slot] + word;
      __builtin_prefetch(from + 2 * kWarpSize);
      return from;
    }
  };

  [[gnu::always_inline]] static Half half_at(History& history, uint64_t address) {
    return {&history.page(address), static_cast<uint32_t>(address % History::kPageBytes / History::kWordBytes)};
  }
  [[gnu::always_inline]] Stamp* room_in(const Half& half, History::Slot slot) {
    return history_.plane_to_store_in(*half.page, 0, slot) + half.word;
  }

  History& history_;
  Half low_;
  Half high_;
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
      written_in_ = std::max(written_in_, pages_[place]->stored_in[History::kWrite]);
    }
  }

  [[nodiscard]] LaneMask split_places() const { return split_places_; }
  void split(LaneMask places) {
    for (const unsigned place : EachLane{places & ~split_places_}) {
      if (!pages_[place]->split) history_.split(*pages_[place]);
    }
  }

  [[nodiscard, gnu::always_inline]] Stamps load(unsigned byte, History::Slot slot, LaneMask places,
                                                History::Era since) const {
    Stamps stamps{};
    for (const unsigned place : EachLane{slot == History::kWrite && written_in_ < since ? 0 : places}) {
      if (const Stamp* plane = pages_[place]->planes[byte][slot]) stamps.set(lane_bit(place), plane[indices_[place]]);
    }
    return stamps;
  }

  // Where places have one word, the last one's stamp stays.
  [[gnu::always_inline]] void store(unsigned byte, History::Slot slot, LaneMask places, const Stamps& stamps) {
    const auto each = std::bit_cast<PerLane<Stamp>>(stamps);
    for (const unsigned place : EachLane{places})
      history_.plane_to_store_in(*pages_[place], byte, slot)[indices_[place]] = each[place];
    if (slot == History::kWrite) written_in_ = ~History::Era{0};
  }

 private:
  History& history_;
  PerLane<History::Page*> pages_;
  PerLane<uint32_t> indices_;
  LaneMask split_places_ = 0;
  History::Era written_in_ = 0;  // no page's last plain write is later
};

}  // namespace gridlock::checks
