// What one wait is waiting for, in words.
#pragma once

#include <string>

#include "engine/fault.h"
#include "engine/machine.h"
#include "hang/wait.h"

namespace gridlock::hang {

// The watched bytes that say most about a loop: those of a load that is made for waiting. Null if it watches none.
const Spot* main_spot(const Wait& wait);
bool is_mbarrier(const Wait& wait, const Spot& spot);
// Of an mbarrier.
bool has_unbalanced_bytes(const Spot& spot);
bool is_grid_barrier(const Wait& wait, const Spot& spot);

// "the variable ready is 0, and nothing that is running can change it. Last written by block 3 at app.cu:12."
std::string watched_text(const Wait& wait, const Spot& spot, const engine::Machine& machine);
// "barrier 1 has 96 of the 128 threads that it expects. Missing: warp 3."
std::string blocked_text(const Wait& wait);
// "app.cu:12"
using engine::line_text;

}  // namespace gridlock::hang
