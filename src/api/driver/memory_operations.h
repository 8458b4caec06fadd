#pragma once

#include "api/call.h"
#include "device/memory_operations.h"

namespace gridlock::api {

device::MemoryOperations to_operations(const CUstreamBatchMemOpParams* batch, unsigned count);

}  // namespace gridlock::api
