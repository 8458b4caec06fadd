// The memory that compiled code shares with the engine.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/service.h"
#include "abi/special.h"
#include "support/lanes.h"

namespace gridlock::abi {

// The allocation that a site reached last. An access is good if (address - start), rotated right by the logarithm
// of its size, is below `limit`: one comparison covers both ends and the alignment. Otherwise the engine decides.
struct Bounds {
  uint64_t start = 0;
  uint64_t limit = 0;
  std::byte* storage = nullptr;
};

// A frame starts with this, followed by the masks of lanes that are pending elsewhere in the code.
struct FrameHeader {
  uint32_t stop = 0;
  LaneMask active = 0;
  uint32_t barrier_id = 0;
  uint32_t barrier_threads = 0;
  uint32_t barrier_votes = 0;  // the predicate's lanes on arrival, and the count on release
};

// Compiled code may read, and write under a mask, this far outside a block's shared memory.
inline constexpr uint32_t kSharedPadding = 2048;

// A warp's local memory holds word 0 of all its lanes, then word 1, and so on.
inline constexpr uint32_t kLocalWord = 4;

// Counted code takes one from `left` each time that a warp comes to a mark or an access, and calls Context::sample if
// that makes it negative.
struct Tally {
  int64_t left = 0;
  uint64_t lanes = 0;  // of a mark or an atomic access, summed over those times
};

struct Context;
// Runs a site for some lanes of a warp. An access has its addresses in values[0] and its data after them; results
// start at values[0]. A meeting comes here only when lanes are missing from their own mask.
using Hook = void (*)(Context* context, uint32_t site, uint32_t warp, LaneMask lanes);

struct Context {
  Hook hook = nullptr;
  // Observed code calls this before a good access, with the same rows; at a fence; and at a meeting that orders memory
  // and needs no stop, with the member masks in values[0].
  Hook observe = nullptr;
  Hook sample = nullptr;     // an access has its addresses in values[0]
  Tally* tallies = nullptr;  // by site
  const std::byte* parameters = nullptr;
  const uint64_t* symbols = nullptr;
  std::byte* shared = nullptr;  // address 0
  std::byte* local = nullptr;
  Bounds* bounds = nullptr;   // by site
  int64_t budget = 0;         // instructions until loops yield
  uint64_t armed_points = 0;  // the preemption points at which warps stop
  LaneMask other_parts = 0;   // live lanes of the warp that are in other frames
  uint32_t special[static_cast<size_t>(Special::kCount)] = {};
  alignas(64) PerLane<uint64_t> values[kMaxServiceValues];
};

// Where the warps of one call stopped: the AND and the OR of their stops, exits aside. kLanesPending marks the stop
// of a warp that has lanes elsewhere.
struct Outcome {
  uint32_t all;
  uint32_t any;
};
inline constexpr uint32_t kLanesPending = 1U << 31;

// Runs warps `first` to `end` - 1, whose frames follow each other, each until it stops. With `fresh` they start.
using Entry = uint64_t (*)(Context* context, std::byte* frames, uint32_t first, uint32_t end, uint32_t fresh);

}  // namespace gridlock::abi
