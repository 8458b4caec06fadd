// A typed value whose operators emit IR, so that an instruction's meaning reads as arithmetic.
#pragma once

#include <concepts>
#include <initializer_list>
#include <span>
#include <vector>

#include "ir/builder.h"
#include "ptx/types.h"

namespace gridlock::isa {

using ptx::Kind;
using ptx::Type;

// The IR type that holds `type`. A .b128 has none: it is handled as a vector of two halves.
ir::Type storage(Type type);

class Value {
 public:
  Value() = default;
  Value(ir::Builder& builder, ir::ValueId id, Type type) : builder_(&builder), id_(id), type_(type) {}

  [[nodiscard]] ir::Builder& builder() const { return *builder_; }
  [[nodiscard]] ir::ValueId id() const { return id_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] unsigned bits() const { return ptx::bits(type_); }
  [[nodiscard]] bool is_signed() const { return ptx::is_signed(type_); }
  [[nodiscard]] bool is_float() const { return ptx::is_float(type_); }

  // The same bits as another type. A change of width truncates, or extends by this value's signedness.
  [[nodiscard]] Value as(Type type) const;
  [[nodiscard]] Value as_signed() const { return as(ptx::type_of(Kind::kSigned, bits())); }
  [[nodiscard]] Value as_unsigned() const { return as(ptx::type_of(Kind::kUnsigned, bits())); }
  // A constant with these bits, of this value's type or of another.
  [[nodiscard]] Value constant(uint64_t pattern) const { return constant(type_, pattern); }
  [[nodiscard]] Value constant(Type type, uint64_t pattern) const;
  // A constant of this value's type with this number, whether the type is an integer or a float.
  [[nodiscard]] Value number(double number) const;

 private:
  ir::Builder* builder_ = nullptr;
  ir::ValueId id_ = ir::kNone;
  Type type_ = Type::kB32;
};

using Values = std::vector<Value>;
ir::Values ids(std::span<const Value> values);

// Any operation with at least one operand and one result.
Value emit(ir::Op op, Type result, std::initializer_list<Value> operands, uint64_t immediate = 0);

Value constant(ir::Builder& builder, Type type, uint64_t pattern);
Value special(ir::Builder& builder, ir::Special which);
Values append(ir::Builder& builder, ir::Instruction instruction, std::span<const Type> results = {});
Values call(ir::Builder& builder, const ir::ServiceUse& service, std::span<const Value> operands,
            std::span<const Type> results = {});

// The right side of an operator: a Value, or a C++ number that takes the left side's type.
class Right {
 public:
  Right(Value value) : value_(value) {}
  Right(std::integral auto integer) : form_(Form::kInteger), integer_(integer) {}
  Right(double number) : form_(Form::kNumber), number_(number) {}

  [[nodiscard]] Value beside(Value left) const;

 private:
  enum class Form : uint8_t { kValue, kInteger, kNumber };
  Form form_ = Form::kValue;
  Value value_;
  int64_t integer_ = 0;
  double number_ = 0;
};

// The left side's type decides between the signed, unsigned and float operation, and is the result's type. Both sides
// must be equally wide, except in shifts, where any amount of the width or more shifts every bit out.
Value operator+(Value left, Right right);
Value operator-(Value left, Right right);
Value operator*(Value left, Right right);
Value operator/(Value left, Right right);
Value operator%(Value left, Right right);
Value operator&(Value left, Right right);  // these three work on the bits, of floats and predicates too
Value operator|(Value left, Right right);
Value operator^(Value left, Right right);
Value operator<<(Value left, Right amount);
Value operator>>(Value left, Right amount);
Value operator-(Value value);  // of a float: flips the sign bit
Value operator~(Value value);
Value operator!(Value predicate);
Value min(Value left, Right right);
Value max(Value left, Right right);

// Predicates. Floats compare as in C++: with a NaN, only != is true.
Value operator==(Value left, Right right);
Value operator!=(Value left, Right right);
Value operator<(Value left, Right right);
Value operator<=(Value left, Right right);
Value operator>(Value left, Right right);
Value operator>=(Value left, Right right);

Value select(Value predicate, Value if_true, Right if_false);

// The parts of a value, lowest first, and the reverse.
Values unpack(Value whole, Type part);
Value pack(std::span<const Value> parts, Type whole);

}  // namespace gridlock::isa
