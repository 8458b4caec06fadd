#pragma once

#include <string>

#include "engine/grid.h"

namespace gridlock::engine {

// "byte 8 of the shared variable tile (1 KiB)", also for an address that misses it.
std::string describe_shared(const Grid& grid, uint32_t address);

}  // namespace gridlock::engine
