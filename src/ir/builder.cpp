#include "ir/builder.h"

#include <algorithm>

#include "support/numbers.h"

namespace gridlock::ir {

Values Builder::append(Instruction instruction, std::span<const Type> results) {
  for (const Type result : results) instruction.results.push_back(kernel_.new_value(result));
  instruction.position = position_;
  return kernel_.blocks[block_].instructions.emplace_back(std::move(instruction)).results;
}

ValueId Builder::emit(Op op, Type result, Values operands, uint64_t immediate) {
  return append({.op = op, .operands = std::move(operands), .immediate = immediate}, {&result, 1})[0];
}

ValueId Builder::constant(Type type, uint64_t value) {
  return emit(Op::kConstant, type, {}, value & low_bits(bits(type)));
}

ValueId Builder::resize(ValueId value, Type to, bool is_signed) {
  if (type(value) == to) return value;
  const Op extend = is_signed ? Op::kSignExtend : Op::kZeroExtend;
  return emit(to < type(value) ? Op::kTruncate : extend, to, {value});
}

ValueId Builder::to_generic(abi::Space space, ValueId address) {
  if (abi::has_wide_addresses(space)) return address;
  return append({.op = Op::kToGeneric, .operands = {address}, .access = {space}}, std::array{Type::k64})[0];
}

ValueId Builder::from_generic(abi::Space space, ValueId address) {
  if (abi::has_wide_addresses(space)) return address;
  return append({.op = Op::kFromGeneric, .operands = {address}, .access = {space}}, std::array{Type::k32})[0];
}

void Builder::set(RegisterId target, ValueId value) {
  append({.op = Op::kSetRegister, .operands = {value}, .immediate = target}, {});
}

Values Builder::load(abi::Access access, ValueId address, Type element, unsigned count) {
  return append({.op = Op::kLoad, .operands = {address}, .access = access}, std::vector(count, element));
}

void Builder::store(abi::Access access, ValueId address, const Values& values) {
  Instruction store{.op = Op::kStore, .operands = {address}, .access = access};
  store.operands.insert(store.operands.end(), values.begin(), values.end());
  append(std::move(store), {});
}

Values Builder::call(const ServiceUse& service, Values operands, std::span<const Type> results) {
  auto& services = kernel_.services;
  const size_t index = std::ranges::find(services, service) - services.begin();
  if (index == services.size()) services.push_back(service);
  return append({.op = Op::kCall, .operands = std::move(operands), .immediate = index}, results);
}

void Builder::jump(BlockId target) {
  Block& block = kernel_.blocks[block_];
  block.successors = {target};
  block.position = position_;
}

void Builder::branch(ValueId condition, BlockId if_true, BlockId if_false) {
  Block& block = kernel_.blocks[block_];
  block.successors = {if_true, if_false};
  block.condition = condition;
  block.position = position_;
}

}  // namespace gridlock::ir
