#include "isa/instruction.h"
#include "isa/integer_math.h"
#include "support/numbers.h"

namespace gridlock::isa {
namespace {

// The function with this truth table. The first input picks the table's upper half.
Value look_up(const Operands& op, uint64_t table, std::span<const Value> inputs) {
  const unsigned entries = 1U << inputs.size();
  table &= low_bits(entries);
  if (table == 0 || table == low_bits(entries)) return op.constant(Type::kB32, table == 0 ? 0 : low_bits(32));
  const Value if_clear = look_up(op, table, inputs.subspan(1));
  const Value changes = look_up(op, table ^ (table >> (entries / 2)), inputs.subspan(1));
  return if_clear ^ (inputs[0] & changes);
}

void lop3(Operands& op) {
  const Value result = look_up(op, op["table"].constant(), Values{op.a, op.b, op.c});
  if (op.has("and")) op.p = (result != 0) & op["other"].read();
  if (op.has("or")) op.p = (result != 0) | op["other"].read();
  op.d = result;
}

void funnel_shift(Operands& op) {
  const Value amount = op.has("clamp") ? min(op.c, 32) : op.c & 31;
  const Value rest = amount.constant(32) - amount;
  op.d = op.has("l") ? (op.b << amount) | (op.a >> rest) : (op.b << rest) | (op.a >> amount);
}

constexpr Instruction kInstructions[] = {
    {.syntax = "and.{pred,b16,b32,b64} d, a, b", .lower = [](Operands& op) { op.d = op.a & op.b; }},
    {.syntax = "or.{pred,b16,b32,b64} d, a, b", .lower = [](Operands& op) { op.d = op.a | op.b; }},
    {.syntax = "xor.{pred,b16,b32,b64} d, a, b", .lower = [](Operands& op) { op.d = op.a ^ op.b; }},
    {.syntax = "not.{pred,b16,b32,b64} d, a", .lower = [](Operands& op) { op.d = ~op.a; }},
    {.syntax = "cnot.{b16,b32,b64} d, a", .lower = [](Operands& op) { op.d = to_number(op.a == 0, op.type()); }},
    {.syntax = "lop3.b32 d, a, b, c, table", .since = 50, .lower = lop3},
    {.syntax = "lop3.{and,or}.b32 d|p, a, b, c, table, other:pred", .since = 70, .lower = lop3},
    {.syntax = "shl.{b16,b32,b64} d, a, b:u32", .lower = [](Operands& op) { op.d = op.a << op.b; }},
    {.syntax = "shr.{b16,b32,b64,u16,u32,u64,s16,s32,s64} d, a, b:u32",
     .lower = [](Operands& op) { op.d = op.a >> op.b; }},
    {.syntax = "shf.{l,r}.{clamp,wrap}.b32 d, a, b, c:u32", .since = 32, .lower = funnel_shift},
};

}  // namespace

Family logic_instructions() { return kInstructions; }

}  // namespace gridlock::isa
