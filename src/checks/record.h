#pragma once

#include <cstdint>

#include "abi/memory_model.h"
#include "support/lanes.h"

namespace gridlock::checks {

// Who acts within a block. Each warp is an agent, and so is each of its queues of asynchronous copies.
enum Actor : uint16_t {
  kThreads,
  kCopies,
  kBulkReads,
  kBulkWrites,
  kWholeBlock,
  kFirstMbarrier,  // the copies that end on each mbarrier
};
inline constexpr unsigned kMbarrierActors = 1024;

// One access by some lanes of a warp, or a whole copy.
struct Record {
  uint32_t task = 0;
  uint32_t block = 0;  // its index in the grid
  uint32_t time = 0;   // the block's
  uint32_t site = 0;
  uint16_t actor = kThreads;
  uint8_t warp = 0;
  abi::Scope scope = abi::Scope::kSystem;
  bool strong = false;  // volatile or atomic
  bool writes = false;

  bool operator==(const Record&) const = default;
};

// A lane's part in a record, as shadow memory holds it. Later records have greater stamps, and 0 is none.
using Stamp = uint32_t;
inline constexpr Stamp kLaneBits = kWarpSize - 1;
inline constexpr Stamp kWritesBit = kWarpSize;
inline constexpr unsigned kRecordShift = 6;

}  // namespace gridlock::checks
