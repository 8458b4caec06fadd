// Which memory is in L2, by pages, so that a sample of the accesses is enough to follow it.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace gridlock::profile {

inline constexpr uint64_t kPageBytes = 64 << 10;

struct Touch {
  uint64_t page = 0;
  uint64_t read = 0;  // bytes, with repetitions
  uint64_t written = 0;
};

// Gathers one CPU thread's touches of the pages that it is working on.
class Touches {
 public:
  void add(uint64_t address, uint64_t read, uint64_t written) {
    const uint64_t page = address / kPageBytes;
    Touch& slot = open_[page * 0x9e3779b97f4a7c15 >> 58];
    if (slot.page != page) close(slot);
    slot = {page, slot.read + read, slot.written + written};
  }
  [[nodiscard]] bool is_worth_taking() const { return closed_.size() >= 256; }
  std::vector<Touch> take();

 private:
  void close(Touch& slot);

  std::array<Touch, 64> open_{};
  std::vector<Touch> closed_;
};

// Of one launch, in bytes.
struct L2Traffic {
  double read = 0;
  double written = 0;
  double missed_reads = 0;
  double missed_writes = 0;
  double first_writes = 0;  // those of the missed ones that go to memory never used before
  double footprint = 0;
};

class L2Contents {
 public:
  explicit L2Contents(uint64_t capacity) : capacity_(capacity) {}

  // `epoch` tells one launch or copy from another, and is never 0.
  void touch(const Touch& touch, uint64_t epoch, L2Traffic& traffic);
  void touch_range(uint64_t address, uint64_t bytes, uint64_t epoch);

 private:
  struct Page {
    uint64_t epoch = 0;
    uint64_t first_use = 0;  // in that epoch, by `clock_`
    uint64_t fetched = 0;
    uint32_t present = 0;  // bytes reached since then
    uint32_t written = 0;
    bool was_there = false;
    bool is_new = false;
  };

  [[nodiscard]] uint64_t lifetime_of(uint64_t page) const;

  uint64_t capacity_;
  uint64_t clock_ = 0;  // distinct bytes reached
  std::unordered_map<uint64_t, Page> pages_;
};

}  // namespace gridlock::profile
