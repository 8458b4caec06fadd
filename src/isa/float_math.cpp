#include "isa/float_math.h"

#include <array>
#include <string>

#include "isa/integer_math.h"

namespace gridlock::isa {
namespace {

using ir::Op;

Value convert(Value value, Type to) { return emit(Op::kFloatConvert, to, {value}); }

Value fused(Value left, Value right, Value addend, Rounding rounding) {
  return emit(Op::kFloatFma, left.type(), {left, right, addend}, static_cast<uint64_t>(rounding));
}

Value to_nearest(Op operation, const Values& operands) {
  ir::Builder& builder = operands[0].builder();
  const Type type = operands[0].type();
  return {builder, builder.emit(operation, storage(type), ids(operands)), type};
}

Value directed_double(Op operation, const Values& operands, Rounding rounding) {
  const ir::ServiceUse service{"directed_" + std::string(ir::name(operation)), abi::Effect::kPure,
                               static_cast<uint64_t>(rounding)};
  return call(operands[0].builder(), service, operands, std::array{Type::kF64})[0];
}

Value directed_single(Op operation, const Values& in, Rounding rounding) {
  const Value one = in[0].number(1);
  switch (operation) {
    case Op::kFloatAdd:
      return fused(in[0], one, in[1], rounding);
    case Op::kFloatSubtract:
      return fused(in[1], -one, in[0], rounding);
    case Op::kFloatMultiply:  // adds the zero that leaves the sign of another alone
      return fused(in[0], in[1], one.number(rounding == Rounding::kDown ? 0.0 : -0.0), rounding);
    case Op::kFloatFma:
      return fused(in[0], in[1], in[2], rounding);
    default:  // a double has so many more digits that an inexact quotient or root never lands on a single
      Values wide;
      for (const Value& operand : in) wide.push_back(widen_to_double(operand));
      return narrow(to_nearest(operation, wide), Type::kF32, rounding);
  }
}

Value rounds_away_from_zero(Value value, Rounding rounding) {
  if (rounding == Rounding::kZero) return value.constant(Type::kPred, 0);
  return rounding == Rounding::kDown ? sign_bit(value) != 0 : sign_bit(value) == 0;
}

// The IR converts to nearest. A directed result is that one or its neighbour.
Value convert_rounded(Value value, Type to, Rounding rounding) {
  const Value nearest = convert(value, to).as_unsigned();
  if (rounding == Rounding::kNearest) return nearest.as(to);
  const Value exact = magnitude(value);
  const Value back = magnitude(convert(nearest, value.type()));
  const Value larger = nearest + to_number(back < exact, nearest.type());
  const Value smaller = nearest - to_number(back > exact, nearest.type());
  return select(rounds_away_from_zero(value, rounding), larger, smaller).as(to);
}

// For formats with a single's exponent: the bits, rounded and shifted down.
Value round_fraction(Value single, FloatFormat to, Rounding rounding) {
  const unsigned dropped = kSingle.bits() - to.bits();
  const Value bits = single.as_unsigned();
  const Value carry_in = rounding == Rounding::kNearest
                             ? ((bits >> dropped) & 1) + low_bits(dropped - 1)
                             : select(rounds_away_from_zero(single, rounding), bits.constant(low_bits(dropped)), 0);
  return select(is_nan(single), bits.constant(to.canonical_nan()), (bits + carry_in) >> dropped);
}

}  // namespace

FloatFormat format_of(Type type) {
  switch (type) {
    case Type::kF64:
      return kDouble;
    case Type::kF16:
      return kHalf;
    case Type::kBf16:
      return kBfloat;
    case Type::kE5m2:
      return kE5m2;
    case Type::kE4m3:
      return kE4m3;
    case Type::kE3m2:
      return kE3m2;
    case Type::kE2m3:
      return kE2m3;
    case Type::kE2m1:
      return kE2m1;
    default:
      return kSingle;
  }
}

Rounding rounding_of(const Operands& op) {
  if (op.has("rz") || op.has("rzi")) return Rounding::kZero;
  if (op.has("rm") || op.has("rmi")) return Rounding::kDown;
  return op.has("rp") || op.has("rpi") ? Rounding::kUp : Rounding::kNearest;
}

Value sign_bit(Value value) { return value.as_unsigned() & format_of(value.type()).sign(); }

Value magnitude(Value value) { return (value.as_unsigned() & (format_of(value.type()).sign() - 1)).as(value.type()); }

Value with_sign(Value positive, Value sign_bit) { return (positive.as_unsigned() | sign_bit).as(positive.type()); }

Value is_nan(Value value) {
  if (value.is_float()) return compare(value, value, ir::kUnordered);
  return magnitude(value).as_unsigned() > format_of(value.type()).infinity();
}

Value flush(Value value) {
  const Value is_tiny = (value.as_unsigned() & format_of(value.type()).infinity()) == 0;
  return select(is_tiny, sign_bit(value).as(value.type()), value);
}

Value flush_result(Value result, Value doubled) {
  const FloatFormat format = format_of(result.type());
  const Value is_tiny = (doubled.as_unsigned() & (format.infinity() - format.smallest_normal())) == 0;
  return select(is_tiny, sign_bit(result).as(result.type()), result);
}

Value compare(Value left, Value right, unsigned relations) {
  return emit(Op::kFloatCompare, Type::kPred, {left, right}, relations);
}

Value canonical(Value value) {
  return value.type() == Type::kF32 ? emit(Op::kCanonicalNan, Type::kF32, {value}) : value;
}

Value saturate(Value value) { return select(value > 0.0, select(value < 1.0, value, 1.0), 0.0); }

Value relu(Value value) { return select(value <= 0.0, value.number(0), value); }

Value fma(Value left, Value right, Right addend) { return fused(left, right, addend.beside(left), Rounding::kNearest); }

Value round_to_whole(Value value, Rounding rounding) {
  return emit(Op::kFloatRound, value.type(), {value}, static_cast<uint64_t>(rounding));
}

Value rounded(Op operation, const Values& operands, Rounding rounding) {
  if (rounding == Rounding::kNearest) return to_nearest(operation, operands);
  return (operands[0].type() == Type::kF64 ? directed_double : directed_single)(operation, operands, rounding);
}

Value widen(Value value) {
  if (value.type() == Type::kF16) return convert(value, Type::kF32);
  return value.type() == Type::kBf16 ? (value.as_unsigned().as(Type::kU32) << 16).as(Type::kF32) : value;
}

Value widen_to_double(Value value) { return value.type() == Type::kF64 ? value : convert(widen(value), Type::kF64); }

Value narrow(Value value, Type to, Rounding rounding) {
  if (value.type() == to) return value;
  if (to == Type::kF32) return convert_rounded(value, to, rounding);
  if (value.type() == Type::kF64) {
    value = round_to_odd(narrow(value, Type::kF32, Rounding::kDown), narrow(value, Type::kF32, Rounding::kUp));
  }
  if (to == Type::kBf16) return round_fraction(value, kBfloat, rounding).as(to);
  if (to == Type::kTf32) return (round_fraction(value, kTensorFloat, rounding) << (32 - kTensorFloat.bits())).as(to);
  return select(is_nan(value), value.constant(to, kHalf.canonical_nan()), convert_rounded(value, to, rounding));
}

Value round_to_odd(Value down, Value up) { return select((down.as_unsigned() & 1) == 0, up, down); }

}  // namespace gridlock::isa
