#pragma once

#include "abi/listing.h"
#include "isa/context.h"
#include "ptx/body.h"

namespace gridlock::lower {

// Describes what a statement reads and writes.
void list_operands(isa::Context& context, const ptx::Statement& statement, abi::Statement& listed);

// Can the next statement be reached only by a branch, or be passed over?
bool ends_segment(const ptx::Statement& statement);

}  // namespace gridlock::lower
