#include "lower/emit.h"

#include "isa/access.h"

namespace gridlock::lower {
namespace {

using isa::Type;
using isa::Value;

// A binary search among `targets`, the first of which is for the index `first`.
void search(Value index, size_t first, std::span<const ir::BlockId> targets) {
  ir::Builder& builder = index.builder();
  if (targets.size() == 1) return builder.jump(targets[0]);
  const size_t half = targets.size() / 2;
  const ir::BlockId below = builder.kernel().new_block();
  const ir::BlockId above = builder.kernel().new_block();
  builder.branch((index < first + half).id(), below, above);
  builder.move_to(below);
  search(index, first, targets.first(half));
  builder.move_to(above);
  search(index, first + half, targets.subspan(half));
}

}  // namespace

void fall_into(ir::Builder& builder, ir::BlockId target) {
  if (is_reachable(builder)) builder.jump(target);
  end_block(builder);
}

void jump_by_index(Value index, std::span<const ir::BlockId> targets) {
  search(index, 0, targets);
  end_block(index.builder());
}

Type register_type(const ir::Builder& builder, ir::RegisterId id) {
  const ir::Type type = builder.kernel().registers[id];
  return type == ir::Type::kPredicate ? Type::kPred : type_of(isa::Kind::kUnsigned, ir::bits(type));
}

Value get(ir::Builder& builder, ir::RegisterId source) {
  return {builder, builder.get(source), register_type(builder, source)};
}

Value local_address(ir::Builder& builder, size_t variable) {
  return {builder, builder.emit(ir::Op::kLocalAddress, ir::Type::k32, {}, variable), Type::kU32};
}

// In memory, a predicate is a byte.
Value load_local(Value address, Type type) {
  if (type == Type::kPred) return load_local(address, Type::kU8) != 0;
  return isa::load({abi::Space::kLocal}, address, type, 1)[0];
}

void store_local(Value address, Value value) {
  if (value.type() == Type::kPred) value = select(value, value.constant(Type::kU8, 1), 0);
  isa::store({abi::Space::kLocal}, address, {&value, 1});
}

}  // namespace gridlock::lower
