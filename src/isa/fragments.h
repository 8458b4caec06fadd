// What the matrix instructions have in common.
#pragma once

#include "abi/matrix.h"
#include "isa/operands.h"

namespace gridlock::isa {

// From a modifier such as .m16n8k16.
abi::Shape shape_of(const Operands& op);
abi::Element element_of(const Operands& op, Type type);

// Waits for the whole warp, and returns `values` with every lane filled in.
Values meet_warp(const Operands& op, const Values& values = {});

// The first `needed` registers of a vector.
Values read_registers(const Operand& operand, size_t needed);

// As the services take and return them: one element to a value, with halves widened to singles.
Values read_accumulators(const Operand& operand, const abi::Shape& shape);
void write_accumulators(const Operand& operand, const Values& elements);

// The shape, the types of A and B, and the modifiers that all products share.
abi::MatrixProduct describe_product(const Operands& op, const abi::Shape& shape, Type a, Type b);

// Calls `service` with C and the other operands, and writes D.
void call_product(const Operands& op, const ir::ServiceUse& service, const Values& accumulators, const Values& others);

// Whether layout modifier number `index` is .col.
bool is_column_major(const Operands& op, size_t index = 0);

}  // namespace gridlock::isa
