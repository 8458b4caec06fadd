// The optimisations of NVIDIA's assembler that change what a kernel costs.
#pragma once

#include "profile/code.h"

namespace gridlock::profile {

// Joins statements that one machine instruction does, and moves uniform arithmetic off the pipes.
void fold_instructions(Code& code, const Hardware& hardware);

// Joins neighbouring accesses to shared memory into one of 8 or 16 bytes, where its alignment can be proved.
void widen_shared_accesses(Code& code);

// If the segment ends with a branch on a counter with a constant step, marks what only keeps count and returns true.
bool mark_loop_control(Code& code, const Segment& segment);

}  // namespace gridlock::profile
