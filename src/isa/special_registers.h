#pragma once

#include <optional>

#include "isa/context.h"

namespace gridlock::isa {

// Nothing if `operand` names no special register.
std::optional<Value> read_special_register(Context& context, const ptx::Operand& operand);

// %cluster_ctarank
Value rank_in_cluster(ir::Builder& builder);

}  // namespace gridlock::isa
