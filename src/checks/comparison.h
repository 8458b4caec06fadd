// Compares an access with the earlier ones in a History, and adds it.
#pragma once

#include "checks/block_order.h"
#include "checks/history.h"

namespace gridlock::checks {

// Two accesses to one byte, at least one of them a write, that nothing orders.
struct Conflict {
  const Record& earlier;
  unsigned earlier_lane;
  const Record& later;
  unsigned later_lane;
  uint64_t address;
  bool simultaneous;  // in one instruction
};

class ConflictHandler {
 public:
  virtual void handle(const Conflict& conflict) = 0;

 protected:
  ~ConflictHandler() = default;
};

struct Visit {
  const Timeline& timeline;
  const Task& task;
  const BlockOrder* block;  // null for a copy
  History& history;
  Stamp stamp;  // what `history.add` has just returned for the access
  ConflictHandler& handler;
};

// Each lane reaches `bytes` at its address, which is a multiple of that. Only the bits in `address_mask` count.
void compare_lanes(const Visit& visit, const PerLane<uint64_t>& addresses, uint64_t address_mask, uint32_t bytes,
                   LaneMask lanes);
// A short cut through `compare_lanes`, for threads' plain accesses to a word each. False if it does not apply.
bool try_plain_words(const Visit& visit, const PerLane<uint64_t>& addresses, uint64_t address_mask, LaneMask lanes);
// One lane reaches any stretch of memory.
void compare_stretch(const Visit& visit, uint64_t address, uint64_t bytes, unsigned lane);

// Do two strong accesses name scopes that include each other?
bool are_in_scope(const Timeline& timeline, const Record& one, const Record& other);

}  // namespace gridlock::checks
