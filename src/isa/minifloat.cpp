// cvt to and from the floats of 8 bits or fewer, which come in pairs.
#include <cmath>

#include "isa/elements.h"
#include "isa/float_math.h"
#include "isa/instruction.h"
#include "isa/integer_math.h"

namespace gridlock::isa {
namespace {

constexpr unsigned kScaleNan = 0xff;  // ue8m0 is a single's exponent and nothing else

// Rounds to nearest and saturates. A format without a NaN gets its largest number for one.
Value encode(Value single, FloatFormat format) {
  const unsigned dropped = kSingle.fraction_bits - format.fraction_bits;
  const uint32_t lowest = kSingle.bias() + 1 - format.bias();
  const Value size = min(magnitude(single).as_unsigned(), kSingle.one() + (20 << kSingle.fraction_bits));
  const Value exponent = max(size >> kSingle.fraction_bits, lowest);
  // Adding a number whose last place is the result's leaves the rounded digits in the sum's lowest bits.
  const Value shifter = (exponent + dropped) << kSingle.fraction_bits;
  const Value digits = (size.as(Type::kF32) + shifter.as(Type::kF32)).as_unsigned() - shifter;
  const Value code = min(digits + ((exponent - lowest) << format.fraction_bits), format.largest());
  const Value sign = sign_bit(single) >> (kSingle.bits() - format.bits());
  return select(is_nan(single), code.constant(format.canonical_nan()), code | sign);
}

Value decode(Value code, FloatFormat format) {
  if (format.top == FloatFormat::Top::kInfinityAndNans) return widen((code << 8).as(Type::kF16));
  const Value size = code & (format.sign() - 1);
  const Value shifted = (size << (kHalf.fraction_bits - format.fraction_bits)).as(Type::kF16);
  const Value number = widen(shifted) * std::exp2(kHalf.bias() - format.bias());
  const Value sign = (code & format.sign()) << (kSingle.bits() - format.bits());
  return select(size > format.largest(), number.constant(kSingle.canonical_nan()), with_sign(number, sign));
}

Value encode_scale(const Operands& op, Value single) {
  const Value size = magnitude(single).as_unsigned();
  const Value is_smallest = size <= kSingle.smallest_normal() / 2;
  const Value raised = op.has("rp") ? select(is_smallest, size, size + (kSingle.smallest_normal() - 1)) : size;
  const Value code = min(raised >> kSingle.fraction_bits, op.has("satfinite") ? kScaleNan - 1 : kScaleNan);
  return select(is_nan(single), code.constant(kScaleNan), code);
}

Value decode_scale(Value code) {
  const Value power = max(code << kSingle.fraction_bits, kSingle.smallest_normal() / 2);
  return select(code == kScaleNan, code.constant(kSingle.canonical_nan()), power).as(Type::kF32);
}

Value relu_if_asked(const Operands& op, Value single) { return op.has("relu") ? relu(single) : single; }

void to_pair(Operands& op) {
  const auto code = [&](Value from) {
    const Value single = relu_if_asked(op, widen(from));
    return op.type() == Type::kUe8m0x2 ? encode_scale(op, single) : encode(single, format_of(element_type(op.type())));
  };
  const Values from = op["b"].present() ? Values{op.b, op.a} : elements(op.a);
  op.d = (code(from[0]) | (code(from[1]) << (ptx::bits(op.type()) / 2))).as(op.type());
}

void from_pair(Operands& op) {
  const Type from = op.a.type();
  Values results;
  for (unsigned i = 0; i < 2; ++i) {
    const Value code = field(op.a.as_unsigned().as(Type::kU32), i, op.a.bits() / 2);
    const Value single = from == Type::kUe8m0x2 ? decode_scale(code) : decode(code, format_of(element_type(from)));
    results.push_back(narrow(relu_if_asked(op, single), element_type(op.type())));
  }
  op.d = pack(results, op.type());
}

constexpr Instruction kInstructions[] = {
    {.syntax = "cvt.rn.satfinite.relu?.{e4m3x2,e5m2x2}.f32 d, a:1, b:1", .since = 89, .lower = to_pair},
    {.syntax = "cvt.rn.satfinite.relu?.{e4m3x2,e5m2x2}.{f16x2,bf16x2} d, a:1", .since = 89, .lower = to_pair},
    {.syntax = "cvt.rn.relu?.f16x2.{e4m3x2,e5m2x2} d, a:1", .since = 89, .lower = from_pair},
    {.syntax = "cvt.rn.satfinite.relu?.{e2m3x2,e3m2x2,e2m1x2}.f32 d, a:1, b:1", .since = 100, .lower = to_pair},
    {.syntax = "cvt.rn.satfinite.relu?.{e2m3x2,e3m2x2,e2m1x2}.{f16x2,bf16x2} d, a:1", .since = 100, .lower = to_pair},
    {.syntax = "cvt.rn.relu?.f16x2.{e2m3x2,e3m2x2,e2m1x2} d, a:1", .since = 100, .lower = from_pair},
    {.syntax = "cvt.{rz,rp}.satfinite?.ue8m0x2.f32 d, a:1, b:1", .since = 100, .lower = to_pair},
    {.syntax = "cvt.{rz,rp}.satfinite?.ue8m0x2.bf16x2 d, a:1", .since = 100, .lower = to_pair},
    {.syntax = "cvt.rn.bf16x2.ue8m0x2 d, a:1", .since = 100, .lower = from_pair},
};

}  // namespace

Family minifloat_instructions() { return kInstructions; }

}  // namespace gridlock::isa
