// Moves rows to and from memory, in the form that machine code keeps.
#pragma once

#include "interpreter/arithmetic.h"

namespace gridlock::interpreter {

// The lanes in which a predicate holds.
LaneMask mask_of(const Row& predicate);

void load(abi::Slot slot, const std::byte* area, const PerLane<int64_t>& offsets, unsigned bits, Row& row);
// Of a group that shares an element, the first lane is stored.
void store(abi::Slot slot, std::byte* area, const Row& row, LaneMask lanes);

}  // namespace gridlock::interpreter
