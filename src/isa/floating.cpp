// The exact floating-point instructions, in every format.
#include "isa/elements.h"
#include "isa/float_math.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

using ir::Op;

constexpr uint64_t kOutOfBoundsNan = 0x7ff7;  // what a tensor copy fills in, in f16 and bf16 alike

Values prepare(const Operands& op, Values inputs) {
  for (Value& input : inputs) input = widen(op.has("ftz") ? flush(input) : input);
  return inputs;
}

// Sums and products of halves can be rounded twice without harm, but a fused one cannot.
Value compute(const Operands& op, Op operation, const Values& inputs, Type type) {
  if (operation != Op::kFloatFma || ptx::is_float(type)) {
    return narrow(rounded(operation, inputs, rounding_of(op)), type);
  }
  const Value down = rounded(operation, inputs, Rounding::kDown);
  return narrow(round_to_odd(down, rounded(operation, inputs, Rounding::kUp)), type);
}

Value compute_and_flush(const Operands& op, Op operation, Values inputs, Type type) {
  const Value result = compute(op, operation, inputs, type);
  if (!op.has("ftz") || operation == Op::kFloatSqrt) return result;
  if (operation == Op::kFloatAdd || operation == Op::kFloatSubtract) return flush(result);  // tiny sums are exact
  inputs[0] = inputs[0] + inputs[0];
  if (operation == Op::kFloatFma) inputs[2] = inputs[2] + inputs[2];
  return flush_result(result, compute(op, operation, inputs, type));
}

Value prepared_result(const Operands& op, Op operation, const Values& inputs) {
  const Type type = element_type(op.type());
  const Value result = compute_and_flush(op, operation, inputs, type);
  if (op.has("sat")) return narrow(saturate(widen(result)), type);
  return op.has("relu") ? narrow(relu(widen(result)), type) : canonical(result);
}

Value arithmetic_result(const Operands& op, Op operation, const Values& inputs) {
  return prepared_result(op, operation, prepare(op, inputs));
}

template <Op Operation>
void arithmetic(Operands& op) {
  for_each_element(op, [&](const Values& in) { return arithmetic_result(op, Operation, in); });
}

Value negate(Value value) { return value.number(-0.0) - value; }

void multiply(Operands& op) {
  op.context().note_factors(op.statement(), op.a, op.b);
  arithmetic<Op::kFloatMultiply>(op);
}

template <Op Operation>
void sum(Operands& op) {
  const std::optional<Product> product = op.context().fused_into(op.statement());
  if (!product) return arithmetic<Operation>(op);
  const bool subtracts = Operation == Op::kFloatSubtract;
  for_each_element(op, {product->left, product->right, product->side == 0 ? op.b : op.a}, [&](const Values& elements) {
    Values in = prepare(op, elements);
    if (product->negated != (subtracts && product->side == 1)) in[0] = negate(in[0]);
    if (subtracts && product->side == 0) in[2] = negate(in[2]);
    return prepared_result(op, Op::kFloatFma, in);
  });
}

void reciprocal(Operands& op) { op.d = arithmetic_result(op, Op::kFloatDivide, {op.a.number(1), op.a}); }

void fma_unless_out_of_bounds(Operands& op) {
  for_each_element(op, [&](const Values& in) {
    const auto is_outside = [](Value value) { return magnitude(value).as_unsigned() == kOutOfBoundsNan; };
    return select(is_outside(in[0]) | is_outside(in[1]), in[0].constant(0), arithmetic_result(op, Op::kFloatFma, in));
  });
}

// The GPU does abs and neg as arithmetic, which treats a NaN as any other operation does.
template <Value (*Change)(Value)>
void change_sign(Operands& op) {
  for_each_element(op, [&](const Values& in) {
    const Value changed = narrow(Change(prepare(op, in)[0]), in[0].type());
    if (in[0].type() != Type::kF64) return canonical(changed);
    return select(is_nan(in[0]), (in[0].as_unsigned() | (kDouble.smallest_normal() / 2)).as(Type::kF64), changed);
  });
}

template <Value (*Pick)(Value, Right)>
Value extreme_of_two(const Operands& op, Value left, Value right) {
  Value picked = op.has("abs") ? Pick(magnitude(left), magnitude(right)) : Pick(left, right);
  if (op.has("xorsign")) picked = with_sign(picked, sign_bit(left) ^ sign_bit(right));
  if (!op.has("NaN")) return picked;
  return select(compare(left, right, ir::kUnordered), picked.constant(kSingle.canonical_nan()), picked);
}

template <Value (*Pick)(Value, Right)>
void extreme(Operands& op) {
  for_each_element(op, [&](const Values& elements) {
    const Values in = prepare(op, elements);
    Value picked = extreme_of_two<Pick>(op, in[0], in[1]);
    if (in.size() == 3) picked = extreme_of_two<Pick>(op, picked, in[2]);
    return canonical(narrow(picked, elements[0].type()));
  });
}

void test_property(Operands& op) {
  const FloatFormat format = format_of(op.type());
  const Value size = magnitude(op.a).as_unsigned();
  const Value is_finite = size < format.infinity();
  const Value is_subnormal = size - 1 < format.smallest_normal() - 1;
  if (op.has("finite")) op.p = is_finite;
  if (op.has("infinite")) op.p = size == format.infinity();
  if (op.has("number")) op.p = !is_nan(op.a);
  if (op.has("notanumber")) op.p = is_nan(op.a);
  if (op.has("normal")) op.p = is_finite & !is_subnormal;
  if (op.has("subnormal")) op.p = is_subnormal;
}

#define ROUNDING "{rn,rz,rm,rp}"

constexpr Instruction kSingleAndDouble[] = {
    {.syntax = "add." ROUNDING "?.ftz?.sat?.f32 d, a, b", .lower = sum<Op::kFloatAdd>},
    {.syntax = "add." ROUNDING "?.f64 d, a, b", .since = 13, .lower = sum<Op::kFloatAdd>},
    {.syntax = "add." ROUNDING "?.ftz?.f32x2 d, a, b", .since = 100, .lower = sum<Op::kFloatAdd>},
    {.syntax = "sub." ROUNDING "?.ftz?.sat?.f32 d, a, b", .lower = sum<Op::kFloatSubtract>},
    {.syntax = "sub." ROUNDING "?.f64 d, a, b", .since = 13, .lower = sum<Op::kFloatSubtract>},
    {.syntax = "sub." ROUNDING "?.ftz?.f32x2 d, a, b", .since = 100, .lower = sum<Op::kFloatSubtract>},
    {.syntax = "mul." ROUNDING "?.ftz?.sat?.f32 d, a, b", .lower = multiply},
    {.syntax = "mul." ROUNDING "?.f64 d, a, b", .since = 13, .lower = multiply},
    {.syntax = "mul." ROUNDING "?.ftz?.f32x2 d, a, b", .since = 100, .lower = multiply},
    {.syntax = "fma." ROUNDING ".ftz?.sat?.f32 d, a, b, c", .since = 20, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "fma." ROUNDING ".f64 d, a, b, c", .since = 13, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "fma." ROUNDING ".ftz?.f32x2 d, a, b, c", .since = 100, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "mad." ROUNDING "?.ftz?.sat?.f32 d, a, b, c", .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "mad." ROUNDING "?.f64 d, a, b, c", .since = 13, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "div." ROUNDING ".ftz?.f32 d, a, b", .since = 20, .lower = arithmetic<Op::kFloatDivide>},
    {.syntax = "div." ROUNDING ".f64 d, a, b", .since = 13, .lower = arithmetic<Op::kFloatDivide>},
    {.syntax = "rcp." ROUNDING ".ftz?.f32 d, a", .since = 20, .lower = reciprocal},
    {.syntax = "rcp." ROUNDING ".f64 d, a", .since = 13, .lower = reciprocal},
    {.syntax = "sqrt." ROUNDING ".ftz?.f32 d, a", .since = 20, .lower = arithmetic<Op::kFloatSqrt>},
    {.syntax = "sqrt." ROUNDING ".f64 d, a", .since = 13, .lower = arithmetic<Op::kFloatSqrt>},
    {.syntax = "abs.ftz?.f32 d, a", .lower = change_sign<magnitude>},
    {.syntax = "abs.f64 d, a", .since = 13, .lower = change_sign<magnitude>},
    {.syntax = "neg.ftz?.f32 d, a", .lower = change_sign<negate>},
    {.syntax = "neg.f64 d, a", .since = 13, .lower = change_sign<negate>},
    {.syntax = "min.ftz?.NaN?.xorsign?.abs?.f32 d, a, b", .lower = extreme<min>},
    {.syntax = "min.ftz?.NaN?.abs?.f32 d, a, b, c", .since = 100, .lower = extreme<min>},
    {.syntax = "min.f64 d, a, b", .since = 13, .lower = extreme<min>},
    {.syntax = "max.ftz?.NaN?.xorsign?.abs?.f32 d, a, b", .lower = extreme<max>},
    {.syntax = "max.ftz?.NaN?.abs?.f32 d, a, b, c", .since = 100, .lower = extreme<max>},
    {.syntax = "max.f64 d, a, b", .since = 13, .lower = extreme<max>},
    {.syntax = "copysign.{f32,f64} d, a, b",
     .since = 20,
     .lower = [](Operands& op) { op.d = with_sign(magnitude(op.b), sign_bit(op.a)); }},
    {.syntax = "testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64} p:pred, a",
     .since = 20,
     .lower = test_property},
};

constexpr Instruction kHalves[] = {
    {.syntax = "add.rn?.ftz?.sat?.{f16,f16x2} d, a, b", .since = 53, .lower = sum<Op::kFloatAdd>},
    {.syntax = "add.rn?.{bf16,bf16x2} d, a, b", .since = 90, .lower = sum<Op::kFloatAdd>},
    {.syntax = "add." ROUNDING "?.sat?.f32.{f16,bf16} d, a:1, b", .since = 100, .lower = sum<Op::kFloatAdd>},
    {.syntax = "sub.rn?.ftz?.sat?.{f16,f16x2} d, a, b", .since = 53, .lower = sum<Op::kFloatSubtract>},
    {.syntax = "sub.rn?.{bf16,bf16x2} d, a, b", .since = 90, .lower = sum<Op::kFloatSubtract>},
    {.syntax = "sub." ROUNDING "?.sat?.f32.{f16,bf16} d, a:1, b", .since = 100, .lower = sum<Op::kFloatSubtract>},
    {.syntax = "mul.rn?.ftz?.sat?.{f16,f16x2} d, a, b", .since = 53, .lower = multiply},
    {.syntax = "mul.rn?.{bf16,bf16x2} d, a, b", .since = 90, .lower = multiply},
    {.syntax = "fma.rn.ftz?.{sat,relu}?.{f16,f16x2} d, a, b, c", .since = 53, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "fma.rn.relu?.{bf16,bf16x2} d, a, b, c", .since = 80, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "fma.rn.oob.relu?.{f16,f16x2,bf16,bf16x2} d, a, b, c", .since = 90, .lower = fma_unless_out_of_bounds},
    {.syntax = "fma." ROUNDING ".sat?.f32.{f16,bf16} d, a:1, b:1, c", .since = 100, .lower = arithmetic<Op::kFloatFma>},
    {.syntax = "abs.ftz?.{f16,f16x2} d, a", .since = 53, .lower = change_sign<magnitude>},
    {.syntax = "abs.{bf16,bf16x2} d, a", .since = 80, .lower = change_sign<magnitude>},
    {.syntax = "neg.ftz?.{f16,f16x2} d, a", .since = 53, .lower = change_sign<negate>},
    {.syntax = "neg.{bf16,bf16x2} d, a", .since = 80, .lower = change_sign<negate>},
    {.syntax = "min.ftz?.NaN?.xorsign?.abs?.{f16,f16x2} d, a, b", .since = 80, .lower = extreme<min>},
    {.syntax = "min.NaN?.xorsign?.abs?.{bf16,bf16x2} d, a, b", .since = 80, .lower = extreme<min>},
    {.syntax = "max.ftz?.NaN?.xorsign?.abs?.{f16,f16x2} d, a, b", .since = 80, .lower = extreme<max>},
    {.syntax = "max.NaN?.xorsign?.abs?.{bf16,bf16x2} d, a, b", .since = 80, .lower = extreme<max>},
};

}  // namespace

Family floating_instructions() { return kSingleAndDouble; }
Family half_instructions() { return kHalves; }

}  // namespace gridlock::isa
