// Words that a stream itself writes, or waits for.
#pragma once

#include <vector>

#include "device/context.h"

namespace gridlock::device {

struct MemoryOperation {
  // The waits are in the order of CUDA's flags.
  enum class Kind : uint8_t { kWaitAtLeast, kWaitEqual, kWaitAnd, kWaitNor, kWrite };

  Kind kind = Kind::kWrite;
  uint64_t address = 0;
  uint64_t value = 0;
  unsigned bytes = 4;  // or 8
};

struct MemoryOperations {
  std::vector<MemoryOperation> in_order;
};

// Refuses a word that kernels on the device cannot reach.
void check(Context& context, TenantId tenant, const MemoryOperations& operations);
void perform(Context& context, const StreamRef& stream, const MemoryOperations& operations);

}  // namespace gridlock::device
