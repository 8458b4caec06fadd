#include "isa/fragments.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>

#include "isa/float_math.h"
#include "support/error.h"
#include "support/lanes.h"
#include "support/split.h"

namespace gridlock::isa {

abi::Shape shape_of(const Operands& op) {
  const auto is_shape = [](std::string_view word) { return word.starts_with('m') && word.find('k') != word.npos; };
  const auto sizes = split(*std::ranges::find_if(op.modifiers(), is_shape), "mnk");
  const auto size = [&](size_t index) { return static_cast<unsigned>(std::stoul(std::string(sizes[index]))); };
  return {size(0), size(1), size(2)};
}

abi::Element element_of(const Operands& op, Type type) {
  using enum abi::Element;
  static const std::map<Type, abi::Element> elements = {
      {Type::kB1, kB1},     {Type::kU4, kU4},     {Type::kS4, kS4},     {Type::kU8, kU8},     {Type::kS8, kS8},
      {Type::kE2m1, kE2m1}, {Type::kE2m3, kE2m3}, {Type::kE3m2, kE3m2}, {Type::kE4m3, kE4m3}, {Type::kE5m2, kE5m2},
      {Type::kF16, kF16},   {Type::kBf16, kBf16}, {Type::kTf32, kTf32}, {Type::kF64, kF64}};
  const bool is_padded = type == Type::kE2m1 && (op.has("kind::f8f6f4") || op.has("kind::mxf8f6f4"));
  return is_padded ? kE2m1InByte : elements.at(type);
}

Values meet_warp(const Operands& op, const Values& values) {
  return op.meet(op.constant(Type::kU32, kAllLanes), values).values;
}

Values read_registers(const Operand& operand, size_t needed) {
  if (operand.size() < needed) {
    throw InputError(fmt::format("this fragment takes {} registers, not {}", needed, operand.size()));
  }
  Values registers = operand.as(operand.type() == Type::kF64 ? Type::kB64 : Type::kB32).read_vector();
  registers.resize(needed);
  return registers;
}

Values read_accumulators(const Operand& operand, const abi::Shape& shape) {
  const unsigned tiles = shape.accumulator().tiles();
  if (operand.type() != Type::kF16) return read_registers(operand, 2 * tiles);
  Values elements;
  for (const Value& pair : read_registers(operand, tiles)) {
    for (const Value& half : unpack(pair, Type::kF16)) elements.push_back(widen(half));
  }
  return elements;
}

void write_accumulators(const Operand& operand, const Values& elements) {
  if (operand.type() != Type::kF16) return operand.write_vector(elements);
  const auto half = [&](size_t index) { return narrow(elements[index].as(Type::kF32), Type::kF16); };
  Values pairs;
  for (size_t i = 0; i < elements.size(); i += 2) pairs.push_back(pack(Values{half(i), half(i + 1)}, Type::kB32));
  operand.as(Type::kB32).write_vector(pairs);
}

abi::MatrixProduct describe_product(const Operands& op, const abi::Shape& shape, Type a, Type b) {
  abi::MatrixProduct product{.m = shape.m,
                             .n = shape.n,
                             .k = shape.k,
                             .a = static_cast<uint64_t>(element_of(op, a)),
                             .b = static_cast<uint64_t>(element_of(op, b)),
                             .rounding = static_cast<uint64_t>(rounding_of(op)),
                             .saturates = op.has("satfinite"),
                             .counts_differences = op.has("xor"),
                             .is_sparse = op["metadata"].present()};
  if (product.is_sparse) product.sparsity_selector = op["selector"].constant();
  return product;
}

void call_product(const Operands& op, const ir::ServiceUse& service, const Values& accumulators, const Values& others) {
  Values operands = accumulators;
  operands.insert(operands.end(), others.begin(), others.end());
  write_accumulators(op.d, op.call(service, operands, std::vector(accumulators.size(), accumulators[0].type())));
}

bool is_column_major(const Operands& op, size_t index) {
  for (const std::string_view modifier : op.modifiers()) {
    if ((modifier == "row" || modifier == "col") && index-- == 0) return modifier == "col";
  }
  return false;
}

}  // namespace gridlock::isa
