#pragma once

#include <cstddef>

#include "abi/memory_model.h"
#include "support/lanes.h"

namespace gridlock::engine {

// Some lanes' updates of one word.
struct Updates {
  abi::Atomic operation;
  size_t bytes;  // 1, 2, 4 or 8
  bool global;
  LaneMask lanes;
  const uint64_t* operands;  // by lane, as are the next two
  const uint64_t* expected;  // of compare-and-swap
  uint64_t* old_values;
};

// Applies them in lane order, as one atomic step. Returns whether the word changed.
bool apply(const Updates& updates, std::byte* word);

}  // namespace gridlock::engine
