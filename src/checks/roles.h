#pragma once

#include <vector>

#include "abi/kernel_image.h"

namespace gridlock::checks {

// What a site means to the memory model, beyond its abi::Access. The engine does asynchronous work at once, so only
// the instruction tells that the program may not yet rely on it.
enum class Role : uint8_t {
  kOrdinary,
  kCopy,    // cp.async
  kCommit,  // of those
  kWait,
  kWaitForAll,
  kArriveAfterCopies,  // cp.async.mbarrier.arrive
  kBulkCopy,           // one that ends with its group
  kBulkCommit,
  kBulkWait,
  kBulkWaitForReads,
  kSignallingCopy,  // one that ends on an mbarrier
  kMbarrierInit,
};

// By site.
std::vector<Role> find_roles(const abi::KernelInfo& info);

}  // namespace gridlock::checks
