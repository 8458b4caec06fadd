#pragma once

#include "bytecode/bytecode.h"

namespace gridlock::interpreter {

// Each value is zero-extended.
using Row = PerLane<uint64_t>;

// Runs a step of Code::kCompute in all lanes. The result is none of the operands.
void compute(const bytecode::Step& step, const Row& a, const Row& b, const Row& c, Row& result);

}  // namespace gridlock::interpreter
