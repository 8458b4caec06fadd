#pragma once

#include "codegen/values.h"

namespace gridlock::codegen {

// In counted code, comes before a mark or an access: see abi::Tally.
void emit_tally(Emitter& emitter, Values& values, uint32_t site, const ir::Instruction& instruction);

}  // namespace gridlock::codegen
