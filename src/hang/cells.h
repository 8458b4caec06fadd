#pragma once

#include <cstring>
#include <unordered_map>

#include "hang/wait.h"

namespace gridlock::hang {

// What is known of each byte that waiting warps touch, kept by words.
class Cells {
 public:
  // Before each access. A byte that is the same before every access, and at the end, has not changed in between.
  void observe(const Spot& spot, bool synchronises) {
    for_each_word(spot, [&](const std::byte* word, uint32_t bytes) {
      Cell& cell = cells_.try_emplace(word, Cell{.first = read(word)}).first->second;
      cell.changed |= cell.first ^ read(word);
      if (synchronises) cell.synchronises |= bytes;
    });
  }
  void watch(const Spot& spot) {
    for_each_word(spot, [&](const std::byte* word, uint32_t bytes) { cells_[word].watched |= bytes; });
  }

  [[nodiscard]] bool is_watched(const Spot& spot) const {
    return any(spot, [](const Cell& cell, const std::byte*) { return cell.watched; });
  }
  [[nodiscard]] bool has_changed(const Spot& spot) const {
    return any(spot, [](const Cell& cell, const std::byte* word) { return cell.changed | (cell.first ^ read(word)); });
  }
  // Has a volatile or atomic access touched it?
  [[nodiscard]] bool synchronises(const Spot& spot) const {
    return any(spot, [](const Cell& cell, const std::byte*) { return cell.synchronises; });
  }

 private:
  // The last three are masks over the word's bits.
  struct Cell {
    uint32_t first = 0;
    uint32_t changed = 0;
    uint32_t synchronises = 0;
    uint32_t watched = 0;
  };
  static constexpr uintptr_t kWord = sizeof(uint32_t);

  static uint32_t read(const std::byte* word) { return *reinterpret_cast<const volatile uint32_t*>(word); }

  static void for_each_word(const Spot& spot, auto visit) {
    spot.place.for_each_piece(spot.bytes, [&](const std::byte* piece, size_t /*done*/, size_t bytes) {
      for (const std::byte* end = piece + bytes; piece < end;) {
        const size_t skipped = reinterpret_cast<uintptr_t>(piece) % kWord;
        const size_t count = std::min<size_t>(kWord - skipped, end - piece);
        visit(piece - skipped, static_cast<uint32_t>(low_bits(8 * count) << 8 * skipped));
        piece += count;
      }
    });
  }

  [[nodiscard]] bool any(const Spot& spot, auto mask_of) const {
    bool found = false;
    for_each_word(
        spot, [&](const std::byte* word, uint32_t bytes) { found |= (mask_of(cells_.at(word), word) & bytes) != 0; });
    return found;
  }

  std::unordered_map<const std::byte*, Cell> cells_;
};

}  // namespace gridlock::hang
