#pragma once

#include <vector>

#include "engine/block.h"
#include "engine/observer.h"

namespace gridlock::hang {

// Bytes that a site reached.
struct Spot {
  engine::Place place;
  uint32_t bytes = 0;
  uint32_t site = 0;
};

// Where some lanes of one warp stand.
struct Wait {
  enum class Kind : uint8_t {
    kLoop,     // they go round `loop`
    kBlocked,  // at `stop`, a barrier or a meeting
    kHeld,     // at `position`, until other lanes of their part get there
  };

  const engine::Block* block = nullptr;
  uint32_t warp = 0;
  LaneMask lanes = 0;
  Kind kind = Kind::kLoop;
  uint32_t loop = abi::kNoLoop;
  uint32_t stop = 0;
  uint32_t position = 0;
  // Once proved: the shared and global memory that it reads for its own exits, or to pass on to those of others.
  std::vector<Spot> watched;
  bool endless = false;  // its own exits depend on none of that
  bool follows = false;  // but on a vote or a shuffle, in a block where other lanes do watch memory

  [[nodiscard]] const abi::KernelInfo& info() const { return block->grid().info(); }
};

// Where each part of a block, and each set of lanes that it has left pending, stands at this moment.
std::vector<Wait> current_waits(const engine::Block& block);

}  // namespace gridlock::hang
