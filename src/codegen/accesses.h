#pragma once

#include "codegen/runs.h"
#include "codegen/values.h"

namespace gridlock::codegen {

// The engine can make any access, and it alone judges one. Inline code is a short cut for those that are plainly good.
// With `by_engine` there is no short cut. Sets the `span` of the leader's site.
void emit_accesses(Emitter& emitter, Values& values, const analysis::Plan& plan, const Run& run, abi::Site& site,
                   bool by_engine);

bool can_join_a_run(const ir::Instruction& access);

}  // namespace gridlock::codegen
