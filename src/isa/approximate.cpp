// The approximate functions. Each is a fixed sequence of exactly rounded operations, so it gives the same bits on every
// host. They keep to the manual's error bounds, but their last bits differ from a GPU's.
#include <limits>
#include <numbers>

#include "isa/elements.h"
#include "isa/float_math.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kSmallestNormal = std::numeric_limits<float>::min();

// Minimax fits, lowest power first, of (2^x - 1) / x on [-1/2, 1/2], of log2(1 + x) / x on [sqrt(1/2) - 1, sqrt(2) -
// 1], and of sin(2 pi x) / x in x^2 on [0, 1/4].
constexpr float kExp2[] = {0.693147004F, 0.240222454F, 0.0555070788F, 0.00967136119F, 0.00132708973F};
constexpr float kLog2[] = {1.44269478F, -0.721357167F, 0.480938852F, -0.360085964F,
                           0.28671664F, -0.250090569F, 0.236849353F, -0.145643726F};
constexpr float kSine[] = {6.28318501F, -41.3416176F, 81.5986481F, -76.4960251F, 39.1336403F};

Value polynomial(Value x, std::span<const float> coefficients) {
  Value sum = x.number(coefficients.back());
  for (size_t i = coefficients.size() - 1; i-- > 0;) sum = fma(sum, x, coefficients[i]);
  return sum;
}

Value square_root(Value x) { return emit(ir::Op::kFloatSqrt, x.type(), {x}); }
Value reciprocal(Value x) { return x.number(1) / x; }
Value reciprocal_root(Value x) { return reciprocal(square_root(x)); }

Value exp2_flushed(Value x) {
  constexpr double kShifter = 0x1.8p23;  // adding it leaves the nearest whole number in the lowest bits
  const Value shifted = x + kShifter;
  const Value fraction = x - (shifted - kShifter);
  const Value near_one = fma(polynomial(fraction, kExp2), fraction, 1.0);
  const Value scaled = (near_one.as_unsigned() + (shifted.as_unsigned() << kSingle.fraction_bits)).as(Type::kF32);
  return select(x < -126.0, x.number(0), select(x < 128.0, scaled, x + kInfinity));
}

Value exp2(Value x) {
  const Value is_tiny = x < -126.0;
  return exp2_flushed(select(is_tiny, x + 64.0, x)) * select(is_tiny, x.number(0x1p-64), 1.0);
}

// `bias` is subtracted from the result.
Value log2_flushed(Value x, Value bias) {
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  const Value bits = x.as(Type::kS32);
  const Value exponent = (bits - kRootOfHalf) >> kSingle.fraction_bits;
  const Value offset = (bits - (exponent << kSingle.fraction_bits)).as(Type::kF32) - 1.0;
  const Value result =
      fma(polynomial(offset, kLog2), offset, emit(ir::Op::kSignedToFloat, Type::kF32, {exponent - bias}));
  const Value too_small = select(x > -kSmallestNormal, x.number(-kInfinity), x.constant(kSingle.canonical_nan()));
  return select(x >= kSmallestNormal, select(x < kInfinity, result, x), too_small);
}

Value log2(Value x) {
  const Value is_tiny = x < kSmallestNormal;
  return log2_flushed(select(is_tiny, x * 0x1p24, x), select(is_tiny, x.constant(Type::kS32, 24), 0));
}

// An angle in turns, between -1/2 and 1/2.
Value turns(Value radians) {
  const Value whole = radians * (std::numbers::inv_pi / 2);
  return whole - round_to_whole(whole, Rounding::kNearest);
}

Value sine_of_turns(Value x) { return x * polynomial(x * x, kSine); }

Value sine(Value x) {
  const Value angle = turns(magnitude(flush(x)));
  const Value size = magnitude(angle);
  const Value folded = select(size > 0.25, size.number(0.5) - size, size);
  return with_sign(sine_of_turns(folded), sign_bit(angle) ^ sign_bit(x));
}

Value cosine(Value x) { return sine_of_turns(x.number(0.25) - magnitude(turns(x))); }

Value hyperbolic_tangent(Value x) {
  const Value size = magnitude(x);
  const Value small = fma(size * size * (-1.0 / 3), size, size);
  const Value large = x.number(1) - x.number(2) / (exp2_flushed(size * (2 * std::numbers::log2e)) + 1.0);
  return with_sign(select(size < 0.0625, small, large), sign_bit(x));
}

Value flush_if_asked(const Operands& op, Value value) { return op.has("ftz") ? flush(value) : value; }

template <Value (*Function)(Value)>
void apply(Operands& op) {
  for_each_element(op, [](const Values& in) { return canonical(narrow(Function(widen(in[0])), in[0].type())); });
}

template <Value (*Function)(Value)>
Value of_flushed(Value x) {
  return Function(flush(x));
}

Value reciprocal_flushed(Value x) { return flush(reciprocal(flush(x))); }

// These work on the upper word of a double alone.
template <Value (*Function)(Value)>
void apply_to_upper_word(Operands& op) {
  constexpr uint64_t kUpperWord = ~low_bits(32);
  const Value result = Function(flush((op.a.as_unsigned() & kUpperWord).as(Type::kF64)));
  op.d = select(is_nan(result), op.constant(Type::kU64, kDouble.canonical_nan()), flush(result)) & kUpperWord;
}

void divide(Operands& op) {
  Value divisor = flush_if_asked(op, op.b);
  // The GPU multiplies by the reciprocal, which it flushes.
  if (op.has("approx")) divisor = select(magnitude(divisor) > 0x1p126, divisor * kInfinity, divisor);
  op.d = canonical(flush_if_asked(op, flush_if_asked(op, op.a) / divisor));
}

constexpr Instruction kInstructions[] = {
    {.syntax = "div.{approx,full}.ftz?.f32 d, a, b", .lower = divide},
    {.syntax = "rcp.approx.f32 d, a", .lower = apply<reciprocal>},
    {.syntax = "rcp.approx.ftz.f32 d, a", .lower = apply<reciprocal_flushed>},
    {.syntax = "rcp.approx.ftz.f64 d, a", .since = 20, .lower = apply_to_upper_word<reciprocal>},
    {.syntax = "sqrt.approx.f32 d, a", .lower = apply<square_root>},
    {.syntax = "sqrt.approx.ftz.f32 d, a", .lower = apply<of_flushed<square_root>>},
    {.syntax = "rsqrt.approx.{f32,f64} d, a", .lower = apply<reciprocal_root>},
    {.syntax = "rsqrt.approx.ftz.f32 d, a", .lower = apply<of_flushed<reciprocal_root>>},
    {.syntax = "rsqrt.approx.ftz.f64 d, a", .since = 20, .lower = apply_to_upper_word<reciprocal_root>},
    {.syntax = "sin.approx.ftz?.f32 d, a", .lower = apply<sine>},
    {.syntax = "cos.approx.ftz?.f32 d, a", .lower = apply<cosine>},
    {.syntax = "lg2.approx.f32 d, a", .lower = apply<log2>},
    {.syntax = "lg2.approx.ftz.f32 d, a",
     .lower = [](Operands& op) { op.d = log2_flushed(op.a, op.constant(Type::kS32, 0)); }},
    {.syntax = "ex2.approx.f32 d, a", .lower = apply<exp2>},
    {.syntax = "ex2.approx.ftz.f32 d, a", .lower = apply<exp2_flushed>},
    {.syntax = "ex2.approx.{f16,f16x2} d, a", .since = 75, .lower = apply<exp2_flushed>},
    {.syntax = "ex2.approx.ftz.{bf16,bf16x2} d, a", .since = 90, .lower = apply<exp2_flushed>},
    {.syntax = "tanh.approx.{f32,f16,f16x2} d, a", .since = 75, .lower = apply<hyperbolic_tangent>},
    {.syntax = "tanh.approx.{bf16,bf16x2} d, a", .since = 90, .lower = apply<hyperbolic_tangent>},
};

}  // namespace

Family approximate_instructions() { return kInstructions; }

}  // namespace gridlock::isa
