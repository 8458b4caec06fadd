// Small pieces of IR that several parts of lowering need.
#pragma once

#include <span>

#include "isa/value.h"

namespace gridlock::lower {

// After a jump or an exit, the builder is in no block.
inline bool is_reachable(const ir::Builder& builder) { return builder.block() != ir::kNone; }
inline void end_block(ir::Builder& builder) { builder.move_to(ir::kNone); }
// Ends the current block, if there is one, with a jump.
void fall_into(ir::Builder& builder, ir::BlockId target);

// Ends the current block with a jump to `targets[index]`; any index past the last goes to the last.
void jump_by_index(isa::Value index, std::span<const ir::BlockId> targets);

// As an unsigned number, or a predicate.
isa::Type register_type(const ir::Builder& builder, ir::RegisterId id);
isa::Value get(ir::Builder& builder, ir::RegisterId source);
isa::Value local_address(ir::Builder& builder, size_t variable);

isa::Value load_local(isa::Value address, isa::Type type);
void store_local(isa::Value address, isa::Value value);

}  // namespace gridlock::lower
