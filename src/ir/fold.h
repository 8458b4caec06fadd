#pragma once

#include <optional>
#include <span>

#include "ir/ir.h"

namespace gridlock::ir {

// The result of an integer operation on known operands, zero-extended. `operand` is the type of the last of them.
std::optional<uint64_t> fold(Op op, Type result, Type operand, std::span<const uint64_t> values);

// The operation that does the same as `op` when no operand is negative.
Op unsigned_twin(Op op);

}  // namespace gridlock::ir
