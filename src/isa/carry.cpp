// Arithmetic on several words. As in the hardware, a subtraction adds the complement, so that it leaves the carry flag
// set when it does not borrow.
#include "isa/instruction.h"
#include "isa/integer_math.h"

namespace gridlock::isa {
namespace {

void add(Operands& op, Value left, Value right, Value carry) {
  const Value partial = left.as_unsigned() + right;
  const Value sum = partial + to_number(carry, partial.type());
  if (op.has("cc")) op.set_carry((partial < left) | (sum < partial));
  op.d = sum;
}

Value flag(const Operands& op, bool is_set) { return op.constant(Type::kPred, is_set); }
Value product(const Operands& op) { return op.has("hi") ? multiply_high(op.a, op.b) : op.a * op.b; }

constexpr Instruction kInstructions[] = {
    {.syntax = "add.cc.{u32,s32,u64,s64} d, a, b", .lower = [](Operands& op) { add(op, op.a, op.b, flag(op, false)); }},
    {.syntax = "addc.cc?.{u32,s32,u64,s64} d, a, b", .lower = [](Operands& op) { add(op, op.a, op.b, op.carry()); }},
    {.syntax = "sub.cc.{u32,s32,u64,s64} d, a, b", .lower = [](Operands& op) { add(op, op.a, ~op.b, flag(op, true)); }},
    {.syntax = "subc.cc?.{u32,s32,u64,s64} d, a, b", .lower = [](Operands& op) { add(op, op.a, ~op.b, op.carry()); }},
    {.syntax = "mad.{lo,hi}.cc.{u32,s32,u64,s64} d, a, b, c",
     .since = 20,
     .lower = [](Operands& op) { add(op, product(op), op.c, flag(op, false)); }},
    {.syntax = "madc.{lo,hi}.cc?.{u32,s32,u64,s64} d, a, b, c",
     .since = 20,
     .lower = [](Operands& op) { add(op, product(op), op.c, op.carry()); }},
};

}  // namespace

Family carry_instructions() { return kInstructions; }

}  // namespace gridlock::isa
