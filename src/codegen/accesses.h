#pragma once

#include "codegen/values.h"

namespace gridlock::codegen {

// The engine can make any access, and it alone judges one. Inline code is a short cut for those that are plainly good.
// With `by_engine` there is no short cut. Sets the site's `span`.
void emit_access(Emitter& emitter, Values& values, const analysis::Plan& plan, const ir::Instruction& access,
                 abi::Site& site, bool by_engine);

}  // namespace gridlock::codegen
