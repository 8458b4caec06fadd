// The arguments and results of calls. Each is a .param variable, a register or a constant in some function copy.
#pragma once

#include "lower/function_copy.h"

namespace gridlock::lower {

// The argument, in the widest pieces that the size and alignment of the callee's `declared` parameter allow.
isa::Values read_argument(FunctionCopy& owner, const ptx::Operand& argument, const ptx::Variable& declared);
void write_argument(FunctionCopy& owner, const ptx::Operand& argument, const isa::Values& pieces);

// The same pieces, at a local address.
isa::Values load_pieces(isa::Value address, const ptx::Variable& declared);
void store_pieces(isa::Value address, const isa::Values& pieces);

}  // namespace gridlock::lower
