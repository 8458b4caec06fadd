#include "isa/elements.h"
#include "isa/instruction.h"
#include "isa/integer_math.h"

namespace gridlock::isa {
namespace {

Value saturate(Value wide) { return clamp_to_integer(wide, 32, true).as(Type::kS32); }
Value add_saturating(Value left, Value right) { return saturate(left.as(Type::kS64) + right.as(Type::kS64)); }

Value product(const Operands& op) {
  if (op.has("wide")) return op.a.as(op.d.type()) * op.b.as(op.d.type());
  return op.has("hi") ? multiply_high(op.a, op.b) : op.a * op.b;
}

Value product_of_24_bits(const Operands& op) {
  const Value a = field(op.a, 0, 24);
  const Value b = field(op.b, 0, 24);
  return op.has("hi") ? multiply_high(a << 8, b << 8) : a * b;
}

template <Value (*Pick)(Value, Right)>
void extreme(Operands& op) {
  for_each_element(op, [&](const Values& in) {
    const Value picked = Pick(in[0], in[1]);
    return op.has("relu") ? max(picked, 0) : picked;
  });
}

// Multiplies the `count` fields of a with as many bytes of b.
void dot_product(Operands& op, unsigned count) {
  const unsigned first_byte = op.has("hi") ? 2 : 0;
  Value sum = op.c;
  for (unsigned i = 0; i < count; ++i) sum = sum + field(op.a, i, 32 / count) * field(op.b, first_byte + i, 8);
  op.d = sum;
}

#define INTEGERS "{u16,u32,u64,s16,s32,s64}"

constexpr Instruction kInstructions[] = {
    {.syntax = "add." INTEGERS " d, a, b", .lower = [](Operands& op) { op.d = op.a + op.b; }},
    {.syntax = "add.sat.s32 d, a, b", .lower = [](Operands& op) { op.d = add_saturating(op.a, op.b); }},
    {.syntax = "add.{u16x2,s16x2} d, a, b",
     .since = 90,
     .lower = [](Operands& op) { for_each_element(op, [](const Values& in) { return in[0] + in[1]; }); }},
    {.syntax = "sub." INTEGERS " d, a, b", .lower = [](Operands& op) { op.d = op.a - op.b; }},
    {.syntax = "sub.sat.s32 d, a, b",
     .lower = [](Operands& op) { op.d = saturate(op.a.as(Type::kS64) - op.b.as(Type::kS64)); }},
    {.syntax = "mul.{lo,hi}." INTEGERS " d, a, b", .lower = [](Operands& op) { op.d = product(op); }},
    {.syntax = "mul.wide.{u16,u32,s16,s32} d:wide, a, b", .lower = [](Operands& op) { op.d = product(op); }},
    {.syntax = "mad.{lo,hi}." INTEGERS " d, a, b, c", .lower = [](Operands& op) { op.d = product(op) + op.c; }},
    {.syntax = "mad.wide.{u16,u32,s16,s32} d:wide, a, b, c:wide",
     .lower = [](Operands& op) { op.d = product(op) + op.c; }},
    {.syntax = "mad.hi.sat.s32 d, a, b, c", .lower = [](Operands& op) { op.d = add_saturating(product(op), op.c); }},
    {.syntax = "mul24.{lo,hi}.{u32,s32} d, a, b", .lower = [](Operands& op) { op.d = product_of_24_bits(op); }},
    {.syntax = "mad24.{lo,hi}.{u32,s32} d, a, b, c",
     .lower = [](Operands& op) { op.d = product_of_24_bits(op) + op.c; }},
    {.syntax = "mad24.hi.sat.s32 d, a, b, c",
     .lower = [](Operands& op) { op.d = add_saturating(product_of_24_bits(op), op.c); }},
    {.syntax = "sad." INTEGERS " d, a, b, c",
     .lower = [](Operands& op) { op.d = op.c + (max(op.a, op.b) - min(op.a, op.b)); }},
    {.syntax = "div." INTEGERS " d, a, b", .lower = [](Operands& op) { op.d = op.a / op.b; }},
    {.syntax = "rem." INTEGERS " d, a, b", .lower = [](Operands& op) { op.d = op.a % op.b; }},
    {.syntax = "abs.{s16,s32,s64} d, a", .lower = [](Operands& op) { op.d = absolute(op.a); }},
    {.syntax = "neg.{s16,s32,s64} d, a", .lower = [](Operands& op) { op.d = -op.a; }},
    {.syntax = "min." INTEGERS " d, a, b", .lower = extreme<min>},
    {.syntax = "min.u16x2 d, a, b", .since = 90, .lower = extreme<min>},
    {.syntax = "min.relu?.{s32,s16x2} d, a, b", .since = 90, .lower = extreme<min>},
    {.syntax = "max." INTEGERS " d, a, b", .lower = extreme<max>},
    {.syntax = "max.u16x2 d, a, b", .since = 90, .lower = extreme<max>},
    {.syntax = "max.relu?.{s32,s16x2} d, a, b", .since = 90, .lower = extreme<max>},
    {.syntax = "dp4a.{u32,s32}.{u32,s32} d, a, b:1, c", .since = 61, .lower = [](Operands& op) { dot_product(op, 4); }},
    {.syntax = "dp2a.{lo,hi}.{u32,s32}.{u32,s32} d, a, b:1, c",
     .since = 61,
     .lower = [](Operands& op) { dot_product(op, 2); }},
};

}  // namespace

Family integer_instructions() { return kInstructions; }

}  // namespace gridlock::isa
