#include "isa/value.h"

#include <fmt/core.h>

#include <bit>

#include "support/error.h"

namespace gridlock::isa {
namespace {

using ir::Op;

// The operation for each way of reading the bits.
struct Operations {
  Op on_unsigned;
  Op on_signed;
  Op on_float;
};

Value same_width(Value left, const Right& right) {
  const Value value = right.beside(left);
  if (storage(left.type()) != storage(value.type())) {
    throw InputError(fmt::format("a .{} does not combine with a .{}", name(left.type()), name(value.type())));
  }
  return value;
}

Value binary(Op op, Value left, const Right& right) { return emit(op, left.type(), {left, same_width(left, right)}); }

// A C++ integer is a bit pattern here, even beside a float.
Value bitwise(Op op, Value left, const Right& right) {
  return binary(op, left.is_float() ? left.as_unsigned() : left, right).as(left.type());
}

Value arithmetic(Operations ops, Value left, const Right& right) {
  return binary(left.is_float() ? ops.on_float : left.is_signed() ? ops.on_signed : ops.on_unsigned, left, right);
}

Value shift(Op op, Value left, const Right& right) {
  Value amount = right.beside(left).as_unsigned();
  if (amount.bits() > left.bits()) amount = min(amount, left.bits());
  return emit(op, left.type(), {left, amount.as(left.type())});
}

Value compare_floats(uint64_t relations, Value left, Value right) {
  return emit(Op::kFloatCompare, Type::kPred, {left, right}, relations);
}

// `first < second`, as values of `type`.
Value less(Type type, Value first, Value second) {
  if (is_float(type)) return compare_floats(ir::kLess, first, second);
  return emit(is_signed(type) ? Op::kLessSigned : Op::kLessUnsigned, Type::kPred, {first, second});
}

Value at_most(Type type, Value first, Value second) {
  return is_float(type) ? compare_floats(ir::kLess | ir::kEqual, first, second) : !less(type, second, first);
}

Type unsigned_like(Type type) { return type_of(Kind::kUnsigned, ir::bits(storage(type))); }

std::vector<ir::Type> storage_of_each(std::span<const Type> types) {
  std::vector<ir::Type> result;
  for (const Type type : types) result.push_back(storage(type));
  return result;
}

Values typed(ir::Builder& builder, const ir::Values& values, std::span<const Type> types) {
  Values result;
  for (size_t index = 0; index < values.size(); ++index) result.emplace_back(builder, values[index], types[index]);
  return result;
}

}  // namespace

ir::Type storage(Type type) {
  if (type == Type::kPred) return ir::Type::kPredicate;
  if (type == Type::kB128) throw InputError("a .b128 cannot be used here");
  return ir::type_of_bytes(bytes(type));
}

Value Value::as(Type type) const { return {*builder_, builder_->resize(id_, storage(type), is_signed()), type}; }

Value Value::constant(Type type, uint64_t pattern) const { return isa::constant(*builder_, type, pattern); }

Value Value::number(double number) const {
  if (type_ == Type::kF32) return constant(std::bit_cast<uint32_t>(static_cast<float>(number)));
  if (type_ == Type::kF64) return constant(std::bit_cast<uint64_t>(number));
  return constant(static_cast<int64_t>(number));
}

ir::Values ids(std::span<const Value> values) {
  ir::Values result;
  for (const Value& value : values) result.push_back(value.id());
  return result;
}

Value emit(Op op, Type result, std::initializer_list<Value> operands, uint64_t immediate) {
  ir::Builder& builder = operands.begin()->builder();
  return {builder, builder.emit(op, storage(result), ids(operands), immediate), result};
}

Value constant(ir::Builder& builder, Type type, uint64_t pattern) {
  return {builder, builder.constant(storage(type), pattern), type};
}

Value special(ir::Builder& builder, ir::Special which) { return {builder, builder.special(which), Type::kU32}; }

Values append(ir::Builder& builder, ir::Instruction instruction, std::span<const Type> results) {
  return typed(builder, builder.append(std::move(instruction), storage_of_each(results)), results);
}

Values call(ir::Builder& builder, const ir::ServiceUse& service, std::span<const Value> operands,
            std::span<const Type> results) {
  return typed(builder, builder.call(service, ids(operands), storage_of_each(results)), results);
}

Value Right::beside(Value left) const {
  if (form_ == Form::kValue) return value_;
  if (form_ == Form::kNumber) return left.number(number_);
  return left.is_float() ? left.number(static_cast<double>(integer_)) : left.constant(integer_);
}

Value operator+(Value left, Right right) { return arithmetic({Op::kAdd, Op::kAdd, Op::kFloatAdd}, left, right); }
Value operator-(Value left, Right right) {
  return arithmetic({Op::kSubtract, Op::kSubtract, Op::kFloatSubtract}, left, right);
}
Value operator*(Value left, Right right) {
  return arithmetic({Op::kMultiply, Op::kMultiply, Op::kFloatMultiply}, left, right);
}
Value operator/(Value left, Right right) {
  return arithmetic({Op::kDivideUnsigned, Op::kDivideSigned, Op::kFloatDivide}, left, right);
}
Value operator%(Value left, Right right) {
  return binary(left.is_signed() ? Op::kRemainderSigned : Op::kRemainderUnsigned, left, right);
}
Value min(Value left, Right right) {
  return arithmetic({Op::kMinUnsigned, Op::kMinSigned, Op::kFloatMin}, left, right);
}
Value max(Value left, Right right) {
  return arithmetic({Op::kMaxUnsigned, Op::kMaxSigned, Op::kFloatMax}, left, right);
}

Value operator&(Value left, Right right) { return bitwise(Op::kAnd, left, right); }
Value operator|(Value left, Right right) { return bitwise(Op::kOr, left, right); }
Value operator^(Value left, Right right) { return bitwise(Op::kXor, left, right); }

Value operator<<(Value left, Right amount) { return shift(Op::kShiftLeft, left, amount); }
Value operator>>(Value left, Right amount) {
  return shift(left.is_signed() ? Op::kShiftRightSigned : Op::kShiftRightUnsigned, left, amount);
}

Value operator-(Value value) {
  return value.is_float() ? value ^ (uint64_t{1} << (value.bits() - 1)) : value.constant(0) - value;
}
Value operator~(Value value) { return value ^ -1; }
Value operator!(Value predicate) { return ~predicate; }

Value operator==(Value left, Right right) {
  const Value other = same_width(left, right);
  return left.is_float() ? compare_floats(ir::kEqual, left, other) : emit(Op::kEqual, Type::kPred, {left, other});
}
Value operator!=(Value left, Right right) {
  const Value other = same_width(left, right);
  if (left.is_float()) return compare_floats(ir::kLess | ir::kGreater | ir::kUnordered, left, other);
  return emit(Op::kNotEqual, Type::kPred, {left, other});
}
Value operator<(Value left, Right right) { return less(left.type(), left, same_width(left, right)); }
Value operator>(Value left, Right right) { return less(left.type(), same_width(left, right), left); }
Value operator<=(Value left, Right right) { return at_most(left.type(), left, same_width(left, right)); }
Value operator>=(Value left, Right right) { return at_most(left.type(), same_width(left, right), left); }

Value select(Value predicate, Value if_true, Right if_false) {
  return emit(Op::kSelect, if_true.type(), {predicate, if_true, same_width(if_true, if_false)});
}

Values unpack(Value whole, Type part) {
  const Value pattern = whole.as(unsigned_like(whole.type()));
  Values parts;
  for (unsigned offset = 0; offset < whole.bits(); offset += bits(part)) {
    parts.push_back((offset == 0 ? pattern : pattern >> offset).as(part));
  }
  return parts;
}

Value pack(std::span<const Value> parts, Type whole) {
  const auto widened = [&](Value part) { return part.as(unsigned_like(part.type())).as(unsigned_like(whole)); };
  Value pattern = widened(parts[0]);
  for (size_t index = 1; index < parts.size(); ++index) {
    pattern = pattern | (widened(parts[index]) << (index * parts[index].bits()));
  }
  return pattern.as(whole);
}

}  // namespace gridlock::isa
