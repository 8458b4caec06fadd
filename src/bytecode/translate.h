#pragma once

#include "analysis/plan.h"
#include "bytecode/bytecode.h"

namespace gridlock::bytecode {

// The engine makes every access of the result.
Kernel translate(const analysis::Plan& plan, const abi::Variant& variant);

}  // namespace gridlock::bytecode
