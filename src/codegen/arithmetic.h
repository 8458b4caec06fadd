#pragma once

#include "codegen/emitter.h"

namespace gridlock::codegen {

// A pure instruction on operands that are all scalars or all vectors. `result` is the type of one lane's result.
Value* emit_arithmetic(Emitter& emitter, const ir::Instruction& instruction, llvm::ArrayRef<Value*> operands,
                       llvm::Type* result);
Value* emit_float_arithmetic(Emitter& emitter, const ir::Instruction& instruction, llvm::ArrayRef<Value*> operands,
                             llvm::Type* result);

}  // namespace gridlock::codegen
