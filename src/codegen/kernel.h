#pragma once

#include <llvm/IR/Module.h>

#include "analysis/plan.h"
#include "codegen/emitter.h"

namespace gridlock::codegen {

// Adds the kernel's abi::Entry and its serialised KernelInfo to `module`.
llvm::Function& emit_kernel(llvm::Module& module, const analysis::Plan& plan, VectorUnit unit,
                            const abi::Variant& variant, bool for_debugger);

}  // namespace gridlock::codegen
