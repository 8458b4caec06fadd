#pragma once

#include <cstdint>
#include <vector>

namespace gridlock::schedule {

// The finaliser of SplitMix64.
constexpr uint64_t scramble(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

// An order of things that are numbered from 0.
struct Arrangement {
  enum class Form : uint8_t { kInOrder, kReversed, kShuffled, kOneLast };

  Form form = Form::kInOrder;
  uint64_t detail = 0;  // what shuffles them, or which one is last

  // The lower, the sooner.
  [[nodiscard]] uint64_t rank(uint64_t number) const;
  [[nodiscard]] std::vector<uint32_t> first(uint32_t count) const;
};

}  // namespace gridlock::schedule
