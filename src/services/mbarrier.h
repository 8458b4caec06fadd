#pragma once

#include "abi/service.h"

namespace gridlock::services {

// Tells the mbarrier at a generic address that `bytes` have been delivered.
void complete_bytes(abi::WarpCall& call, unsigned lane, uint64_t address, uint64_t bytes);

}  // namespace gridlock::services
