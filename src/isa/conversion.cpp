// cvt between integers and the floats of 16 bits or more.
#include "isa/elements.h"
#include "isa/float_math.h"
#include "isa/instruction.h"
#include "isa/integer_math.h"

namespace gridlock::isa {
namespace {

using ir::Op;

// An H100 ignores .ftz on the way to a half.
Value source(const Operands& op) {
  const bool flushes = op.has("ftz") && op.a.type() != Type::kF64 && op.type() != Type::kF16;
  return flushes ? canonical(flush(widen(op.a))) : widen(op.a);
}

Value saturate_if_asked(const Operands& op, Value value) { return op.has("sat") ? saturate(value) : value; }

void integer_to_integer(Operands& op) {
  const Type to = op.type();
  op.d = (op.has("sat") ? clamp_to_integer(op.a, ptx::bits(to), ptx::is_signed(to)) : op.a).as(to);
}

void float_to_integer(Operands& op) {
  const Type to = op.type();
  const unsigned bits = ptx::bits(to);
  const Value from = source(op);
  const Value whole = rounding_of(op) == Rounding::kZero ? from : round_to_whole(from, rounding_of(op));
  const Op convert = ptx::is_signed(to) ? Op::kFloatToSigned : Op::kFloatToUnsigned;
  const Value wide = emit(convert, ptx::type_of(ptx::kind(to), std::max(bits, 32U)), {whole});
  const Value result = clamp_to_integer(wide, bits, ptx::is_signed(to)).as(to);
  const bool nan_is_zero = bits < 64 && from.bits() < 64;
  op.d = nan_is_zero ? result : select(is_nan(from), result.constant(uint64_t{1} << (bits - 1)), result);
}

Value to_nearest_float(Value integer, Type to) {
  return emit(integer.is_signed() ? Op::kSignedToFloat : Op::kUnsignedToFloat, to, {integer});
}

// A double from which a second rounding is right: the bits that do not fit are gathered into one that does.
Value to_sticky_double(Value integer) {
  if (integer.bits() == 64) {
    constexpr uint64_t kExtra = low_bits(64 - kDouble.fraction_bits - 1);
    const Value size = integer.is_signed() ? absolute(integer).as_unsigned() : integer;
    const Value gathered = (integer | ((integer & kExtra) + kExtra)) & ~kExtra;
    integer = select(size <= 2 * kDouble.smallest_normal(), integer, gathered);
  }
  return to_nearest_float(integer, Type::kF64);
}

Value integer_to_float(Value integer, Type to, Rounding rounding) {
  const bool fits_single = integer.bits() < 32;
  if (fits_single) integer = integer.as(Type::kS32);
  if (to == Type::kF64) {
    if (integer.bits() < 64 || rounding == Rounding::kNearest) return to_nearest_float(integer, to);
    const Values halves{to_nearest_float(integer & ~low_bits(32), to), to_nearest_float(integer.as(Type::kU32), to)};
    return rounded(Op::kFloatAdd, halves, rounding);
  }
  // A half overflows long before a single is inexact.
  const bool rounds_once = fits_single || to == Type::kF16 || (to == Type::kF32 && rounding == Rounding::kNearest);
  return narrow(rounds_once ? to_nearest_float(integer, Type::kF32) : to_sticky_double(integer), to, rounding);
}

void from_integer(Operands& op) {
  const Value integer = op.has("sat") ? clamp_to_integer(op.a, 1, false) : op.a;
  op.d = integer_to_float(integer, op.type(), rounding_of(op));
}

// The NaN keeps its sign and the top of its payload.
Value narrow_double(Value value, Type to, Rounding rounding) {
  const Value result = narrow(value, to, rounding);
  if (to == Type::kF32 || to == Type::kF64) return result;
  const FloatFormat format = format_of(to);
  const Value payload = (value.as_unsigned() >> (kDouble.fraction_bits - format.fraction_bits)).as(to);
  const Value quiet = magnitude(payload).as_unsigned() | (format.smallest_normal() / 2);
  return select(is_nan(value), with_sign(quiet.as(to), (sign_bit(value) >> 48).as(Type::kU16)), result);
}

void float_to_float(Operands& op) {
  const Type to = op.type();
  const Rounding rounding = rounding_of(op);
  const Value from = saturate_if_asked(op, source(op));
  if (to == Type::kF64) {
    op.d = widen_to_double(from);
  } else if (from.type() != Type::kF64) {
    const Value result = narrow(from, to, rounding);
    op.d = op.a.type() == Type::kF16 ? canonical(result) : result;
  } else {
    const Value result = narrow_double(from, to, rounding);
    op.d = op.has("ftz") ? flush_result(result, narrow(from + from, to, rounding)) : result;
  }
}

void round_to_whole_float(Operands& op) {
  op.d = canonical(narrow(saturate_if_asked(op, round_to_whole(source(op), rounding_of(op))), op.type()));
}

// With .relu and .satfinite.
Value narrow_with_limits(const Operands& op, Value single, Type to) {
  if (op.has("relu")) single = relu(single);
  if (op.has("satfinite")) {
    const double largest = to == Type::kF16 ? 65504 : (to == Type::kBf16 ? 0x1.fep127 : 0x1.ffcp127);
    single = select(magnitude(single) > largest, with_sign(single.number(largest), sign_bit(single)), single);
  }
  return narrow(single, to, rounding_of(op));
}

void narrow_one(Operands& op) { op.d = narrow_with_limits(op, op.a, op.type()); }

void narrow_two(Operands& op) {
  const Type to = element_type(op.type());
  op.d = pack(Values{narrow_with_limits(op, op.b, to), narrow_with_limits(op, op.a, to)}, op.type());
}

// The GPU does this in integer arithmetic, which leaves its mark on NaNs.
void to_tensor_float_ties_away(Operands& op) {
  constexpr uint32_t kUnit = 1U << (32 - kTensorFloat.bits());
  const auto is_finite = [](Value bits) { return magnitude(bits.as(Type::kF32)).as_unsigned() < kSingle.infinity(); };
  const Value bits = op.a.as_unsigned();
  const Value result = select(is_finite(bits), bits + kUnit / 2, bits) & ~(kUnit - 1);
  op.d = op.has("satfinite") ? select(is_finite(result), result, result - kUnit) : result;
}

void pack_integers(Operands& op) {
  const unsigned bits = ptx::bits(op.type());
  const auto saturated = [&](Value value) {
    return clamp_to_integer(value, bits, ptx::name(op.type()).starts_with('s')) & low_bits(bits);
  };
  const Value pair = (saturated(op.a) << bits) | saturated(op.b);
  op.d = op["c"].present() ? pair | (op.c << (2 * bits)) : pair;
}

#define INTEGERS "{u8,u16,u32,u64,s8,s16,s32,s64}"
#define FLOATS "{f16,bf16,f32,f64}"

constexpr Instruction kInstructions[] = {
    {.syntax = "cvt.sat?." INTEGERS "." INTEGERS " d, a:1", .lower = integer_to_integer},
    {.syntax = "cvt.{rni,rzi,rmi,rpi}.ftz?.sat?." INTEGERS "." FLOATS " d, a:1", .lower = float_to_integer},
    {.syntax = "cvt.{rn,rz,rm,rp}.ftz?.sat?." FLOATS "." INTEGERS " d, a:1", .lower = from_integer},
    {.syntax = "cvt.{rn,rz,rm,rp}?.ftz?.sat?." FLOATS "." FLOATS " d, a:1", .lower = float_to_float},
    {.syntax = "cvt.{rni,rzi,rmi,rpi}.ftz?.sat?." FLOATS "." FLOATS " d, a:1", .lower = round_to_whole_float},
    {.syntax = "cvt.{rn,rz}.relu?.satfinite?.{f16,bf16,tf32}.f32 d, a:1", .since = 80, .lower = narrow_one},
    {.syntax = "cvt.{rn,rz}.relu?.satfinite?.{f16x2,bf16x2}.f32 d, a:1, b:1", .since = 80, .lower = narrow_two},
    {.syntax = "cvt.rna.satfinite?.tf32.f32 d, a:1", .since = 80, .lower = to_tensor_float_ties_away},
    {.syntax = "cvt.pack.sat.{u16,s16}.s32 d:b32, a:1, b:1", .since = 72, .lower = pack_integers},
    {.syntax = "cvt.pack.sat.{u2,s2,u4,s4,u8,s8}.s32.b32 d:b32, a:1, b:1, c:b32", .since = 72, .lower = pack_integers},
};

}  // namespace

Family conversion_instructions() { return kInstructions; }

}  // namespace gridlock::isa
