#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "support/numbers.h"

namespace gridlock::checks {

// A bit for each address, in pages that exist once one is set.
class ByteSet {
 public:
  // The most that `get` and `put` take at once. They must not cross a multiple of it.
  static constexpr uint64_t kPiece = 64;
  static uint64_t room_at(uint64_t address) { return kPiece - address % kPiece; }

  [[nodiscard]] uint64_t get(uint64_t address, unsigned bytes) const {
    const auto page = pages_.find(address / kPageBytes);
    return page == pages_.end() ? 0 : page->second[address % kPageBytes / kPiece] >> address % kPiece & low_bits(bytes);
  }

  void put(uint64_t address, unsigned bytes, uint64_t bits) {
    if (bits == 0 && !pages_.contains(address / kPageBytes)) return;
    uint64_t& word = pages_[address / kPageBytes][address % kPageBytes / kPiece];
    word = (word & ~(low_bits(bytes) << address % kPiece)) | (bits & low_bits(bytes)) << address % kPiece;
  }

  void add(uint64_t address, uint64_t bytes) {
    for (const uint64_t end = address + bytes; address < end; address += room_at(address))
      put(address, std::min(room_at(address), end - address), ~uint64_t{0});
  }

  [[nodiscard]] size_t pages() const { return pages_.size(); }
  // Drops each page for whose address and size `is_unused` holds.
  void drop_pages(auto is_unused) {
    std::erase_if(pages_, [&](const auto& page) { return is_unused(page.first * kPageBytes, kPageBytes); });
  }

 private:
  static constexpr uint64_t kPageBytes = 4096;

  std::unordered_map<uint64_t, std::array<uint64_t, kPageBytes / kPiece>> pages_;
};

}  // namespace gridlock::checks
