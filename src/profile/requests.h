// What one access of a warp asks of the memory system.
#pragma once

#include <cstdint>

#include "support/lanes.h"

namespace gridlock::profile {

struct Access {
  const PerLane<uint64_t>& addresses;  // each aligned to `bytes`
  LaneMask lanes;
  uint32_t bytes;
};

// The first of the lanes in each aligned piece of memory of 2^`shift` bytes that they reach.
LaneMask first_in_each_piece(const Access& access, unsigned shift);

struct Traffic {
  uint32_t sectors = 0;
  uint32_t transactions = 0;  // on 1.x only

  bool operator==(const Traffic&) const = default;
};

// `generation` is 13 for compute capability 1.3.
Traffic global_traffic(const Access& access, uint32_t generation);

// Who may be served together.
enum class Sharing : uint8_t {
  kWords,  // lanes that reach the same word
  kPairs,  // also twice as many lanes of a wide load, if they read in pairs
  kNone,   // atomics
};

struct Wavefronts {
  uint32_t count = 0;
  uint32_t conflicts = 0;  // how many of them the best layout would save

  bool operator==(const Wavefronts&) const = default;
};

// The passes through the banks of shared memory, or of L1.
Wavefronts bank_wavefronts(const Access& access, Sharing sharing, uint32_t generation);

// How many of the lanes in `among` reach the address that most of them do.
uint32_t most_at_one_address(const Access& access, LaneMask among);

}  // namespace gridlock::profile
