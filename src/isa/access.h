// What the families that touch memory share.
#pragma once

#include "abi/memory_model.h"
#include "isa/operands.h"

// Choices of modifiers, for a row's syntax.
#define PTX_SCOPES "{cta,cluster,gpu,sys}"
#define PTX_OWN_SHARED "{shared,shared::cta}"
#define PTX_ANY_SHARED "{shared,shared::cta,shared::cluster}"
#define PTX_PREFETCH_SIZES "{L2::64B,L2::128B,L2::256B}"

namespace gridlock::isa {

// The order and scope that the modifiers name, or else those given.
abi::Access access_of(const Operands& op, abi::Space space, abi::Order order = abi::Order::kWeak,
                      abi::Scope scope = abi::Scope::kSystem);

// The operation that modifiers such as .add or .cas name, on the instruction's type.
abi::Atomic atomic_of(const Operands& op);

// What .v2, .v4 or .v8 says, or 1.
unsigned vector_length(const Operands& op);
// The elements of an operand that must have that length.
Values read_elements(const Operands& op, std::string_view operand);

Value to_generic(const Address& address);
Value from_generic(abi::Space space, Value generic);

Values load(abi::Access access, Value address, Type element, unsigned count);
void store(abi::Access access, Value address, std::span<const Value> values);
// Applies the instruction's operation to `values` and the memory at the operand `address`; returns the old values.
Values update_atomically(const Operands& op, abi::Space space, const Values& values, const Values& expected = {});

}  // namespace gridlock::isa
