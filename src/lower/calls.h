#pragma once

#include "lower/function_copy.h"

namespace gridlock::lower {

// Leaves the builder after the call, or in no block if the callee never returns.
void lower_call(FunctionCopy& caller, const ptx::Statement& statement);

}  // namespace gridlock::lower
