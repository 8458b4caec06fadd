#include "isa/access.h"

#include <fmt/core.h>

#include <utility>

#include "support/error.h"

namespace gridlock::isa {
namespace {

using abi::Atomic;
using abi::Order;
using abi::Scope;

constexpr std::pair<std::string_view, Order> kOrders[] = {
    {"volatile", Order::kVolatile}, {"relaxed", Order::kRelaxed},        {"acquire", Order::kAcquire},
    {"release", Order::kRelease},   {"acq_rel", Order::kAcquireRelease}, {"sc", Order::kSequential},
};
constexpr std::pair<std::string_view, Scope> kScopes[] = {
    {"cta", Scope::kBlock}, {"cluster", Scope::kCluster}, {"gpu", Scope::kGpu},
    {"gl", Scope::kGpu},    {"sys", Scope::kSystem},
};

struct AtomicByType {
  std::string_view modifier;
  Atomic on_unsigned;
  Atomic on_signed = on_unsigned;
  Atomic on_float = on_unsigned;
  Atomic on_bfloat = on_unsigned;
};

constexpr AtomicByType kAtomics[] = {
    {"add", Atomic::kAdd, Atomic::kAdd, Atomic::kFloatAdd, Atomic::kBfloatAdd},
    {"min", Atomic::kMinUnsigned, Atomic::kMinSigned, Atomic::kFloatMin, Atomic::kBfloatMin},
    {"max", Atomic::kMaxUnsigned, Atomic::kMaxSigned, Atomic::kFloatMax, Atomic::kBfloatMax},
    {"and", Atomic::kAnd},
    {"or", Atomic::kOr},
    {"xor", Atomic::kXor},
    {"inc", Atomic::kIncrement},
    {"dec", Atomic::kDecrement},
    {"cas", Atomic::kCompareAndSwap},
};

}  // namespace

abi::Access access_of(const Operands& op, abi::Space space, Order order, Scope scope) {
  for (const auto& [modifier, named] : kOrders) order = op.has(modifier) ? named : order;
  for (const auto& [modifier, named] : kScopes) scope = op.has(modifier) ? named : scope;
  return {space, order, scope};
}

Atomic atomic_of(const Operands& op) {
  for (const AtomicByType& atomic : kAtomics) {
    if (!op.has(atomic.modifier)) continue;
    if (op.has("bf16") || op.has("bf16x2")) return atomic.on_bfloat;
    if (!op.which({"f16", "f16x2", "f32", "f64"}).empty()) return atomic.on_float;
    return op.has("s32") || op.has("s64") ? atomic.on_signed : atomic.on_unsigned;
  }
  return Atomic::kExchange;
}

unsigned vector_length(const Operands& op) {
  const std::string_view modifier = op.which({"v2", "v4", "v8"});
  return modifier.empty() ? 1 : modifier[1] - '0';
}

Values read_elements(const Operands& op, std::string_view operand) {
  const Operand vector = op[operand];
  if (vector.size() != vector_length(op)) {
    throw InputError(fmt::format("expected {} values, found {}", vector_length(op), vector.size()));
  }
  return vector.read_vector();
}

Value to_generic(const Address& address) {
  ir::Builder& builder = address.value.builder();
  return {builder, builder.to_generic(address.space, address.value.id()), Type::kU64};
}

Value from_generic(abi::Space space, Value generic) {
  ir::Builder& builder = generic.builder();
  const Type type = abi::has_wide_addresses(space) ? Type::kU64 : Type::kU32;
  return {builder, builder.from_generic(space, generic.as(Type::kU64).id()), type};
}

Values load(abi::Access access, Value address, Type element, unsigned count) {
  return append(address.builder(), {.op = ir::Op::kLoad, .operands = {address.id()}, .access = access},
                std::vector(count, element));
}

void store(abi::Access access, Value address, std::span<const Value> values) {
  address.builder().store(access, address.id(), ids(values));
}

Values update_atomically(const Operands& op, abi::Space space, const Values& values, const Values& expected) {
  const Address address = op["address"].address(space);
  Values operands{address.value};
  operands.insert(operands.end(), values.begin(), values.end());
  operands.insert(operands.end(), expected.begin(), expected.end());
  abi::Access access = access_of(op, address.space, Order::kRelaxed, Scope::kGpu);
  access.atomic = atomic_of(op);
  return append(op.builder(), {.op = ir::Op::kAtomic, .operands = ids(operands), .access = access},
                std::vector(values.size(), values[0].type()));
}

}  // namespace gridlock::isa
