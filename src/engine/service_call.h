#pragma once

#include "engine/processor.h"

namespace gridlock::engine {

// Throws Unsupported.
abi::Service find_service(std::string_view name);

// Runs the service of a site, on the operands in the processor's rows.
void call_service(Processor& processor, Block& block, uint32_t warp, uint32_t site, LaneMask lanes);

}  // namespace gridlock::engine
