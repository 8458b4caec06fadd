#pragma once

#include <optional>

#include "hang/cycles.h"

namespace gridlock::hang {

// Works out all the memory that the exits of `cycles` depend on, also through the writes of other cycles, and fills in
// each wait's `watched`. Returns nothing if none of it will ever read differently.
std::optional<Doubt> judge_memory(std::vector<Cycle>& cycles, Cells& cells);

}  // namespace gridlock::hang
