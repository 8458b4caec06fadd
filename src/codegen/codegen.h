#pragma once

#include <string>

#include "abi/kernel_image.h"
#include "ir/ir.h"

namespace gridlock::codegen {

// Writes to standard output a shared object that holds the prepared kernel's code and its KernelInfo.
void compile(const ir::Kernel& kernel, const abi::Variant& variant, bool for_debugger = false);

// The optimised LLVM IR of the same, for people and tests.
std::string llvm_text(const ir::Kernel& kernel, const abi::Variant& variant);

}  // namespace gridlock::codegen
