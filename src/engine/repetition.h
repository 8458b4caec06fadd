#pragma once

#include <algorithm>
#include <cstdint>

namespace gridlock::engine {

constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

// Notices that a sequence of hashes has become periodic, by Brent's method. It steers scheduling, and proves nothing.
class Repetition {
 public:
  // Whether `hash` continues a cycle.
  bool add(uint64_t hash) {
    ++distance_;
    if (hash == last_) {
      if (trusted_ == 0) period_ = 1;
      trusted_ = std::max(trusted_, 1U);
    } else if (hash == anchor_) {
      trusted_ = period_ = distance_;
    }
    if (hash == anchor_ || distance_ > patience_) {
      patience_ = hash == anchor_ || patience_ >= kLongestPeriod ? patience_ : patience_ * 2;
      anchor_ = hash;
      distance_ = 0;
    }
    last_ = hash;
    if (trusted_ == 0) return false;
    --trusted_;
    return true;
  }

  [[nodiscard]] uint32_t period() const { return period_; }

 private:
  static constexpr uint32_t kLongestPeriod = 4096;

  uint64_t last_ = 0;
  uint64_t anchor_ = 0;
  uint32_t distance_ = 0;  // from the anchor
  uint32_t patience_ = 1;
  uint32_t period_ = 1;
  uint32_t trusted_ = 0;  // hashes that are taken to repeat, until the anchor is due again
};

}  // namespace gridlock::engine
