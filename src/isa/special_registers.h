#pragma once

#include <optional>

#include "isa/context.h"

namespace gridlock::isa {

// Nothing if `operand` names no special register.
std::optional<Value> read_special_register(Context& context, const ptx::Operand& operand);

Value rank_in_cluster(ir::Builder& builder);    // %cluster_ctarank
Value blocks_in_cluster(ir::Builder& builder);  // %cluster_nctarank

}  // namespace gridlock::isa
