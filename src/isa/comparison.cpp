#include "isa/comparison.h"

#include <algorithm>

#include "isa/elements.h"
#include "isa/float_math.h"
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

using ir::kEqual;
using ir::kGreater;
using ir::kLess;
using ir::kUnordered;

struct Comparison {
  std::string_view name;
  unsigned relations;
};

constexpr Comparison kComparisons[] = {
    {"eq", kEqual},
    {"ne", kLess | kGreater},
    {"lt", kLess},
    {"le", kLess | kEqual},
    {"gt", kGreater},
    {"ge", kGreater | kEqual},
    {"lo", kLess},
    {"ls", kLess | kEqual},
    {"hi", kGreater},
    {"hs", kGreater | kEqual},
    {"equ", kUnordered | kEqual},
    {"neu", kUnordered | kLess | kGreater},
    {"ltu", kUnordered | kLess},
    {"leu", kUnordered | kLess | kEqual},
    {"gtu", kUnordered | kGreater},
    {"geu", kUnordered | kGreater | kEqual},
    {"num", kLess | kEqual | kGreater},
    {"nan", kUnordered},
};

Value compare_integers(Value left, Value right, unsigned relations) {
  switch (relations) {
    case kEqual:
      return left == right;
    case kLess:
      return left < right;
    case kGreater:
      return left > right;
    case kLess | kEqual:
      return left <= right;
    case kGreater | kEqual:
      return left >= right;
    default:
      return left != right;
  }
}

Value prepare(const Operands& op, Value value) { return widen(op.has("ftz") ? flush(value) : value); }

Value combine(const Operands& op, Value truth) {
  if (op.has("and")) return truth & op.c;
  if (op.has("or")) return truth | op.c;
  return op.has("xor") ? truth ^ op.c : truth;
}

// For each element.
Values compare_operands(const Operands& op) {
  Values truths = elements(op.a);
  const Values right = elements(op.b);
  for (size_t i = 0; i < truths.size(); ++i) truths[i] = holds(op, prepare(op, truths[i]), prepare(op, right[i]));
  return truths;
}

void set_predicates(Operands& op) {
  const Values truths = compare_operands(op);
  op.p = combine(op, truths[0]);
  if (op["q"].present()) op["q"] = combine(op, truths.size() == 2 ? truths[1] : !truths[0]);
}

void set_value(Operands& op) {
  Values results = compare_operands(op);
  const Kind kind = ptx::kind(op.type());
  const unsigned bits = ptx::bits(op.type()) / results.size();
  const bool is_integer = kind == Kind::kSigned || kind == Kind::kUnsigned;
  const uint64_t yes = is_integer ? low_bits(bits) : format_of(element_type(op.type())).one();
  for (Value& result : results) {
    result = select(combine(op, result), op.constant(ptx::type_of(Kind::kBits, bits), yes), 0);
  }
  op.d = results.size() == 1 ? results[0] : pack(results, op.type());
}

#define INTEGER_TEST "{eq,ne,lt,le,gt,ge,lo,ls,hi,hs}.{and,or,xor}?"
#define FLOAT_TEST "{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{and,or,xor}?"
#define INTEGERS "b16,b32,b64,u16,u32,u64,s16,s32,s64"

constexpr Instruction kInstructions[] = {
    {.syntax = "setp." INTEGER_TEST ".{" INTEGERS "} p:pred|q, a, b, c:pred?", .lower = set_predicates},
    {.syntax = "setp." FLOAT_TEST ".ftz?.f32 p:pred|q, a, b, c:pred?", .lower = set_predicates},
    {.syntax = "setp." FLOAT_TEST ".f64 p:pred|q, a, b, c:pred?", .since = 13, .lower = set_predicates},
    {.syntax = "setp." FLOAT_TEST ".ftz?.{f16,f16x2} p:pred|q, a, b, c:pred?", .since = 53, .lower = set_predicates},
    {.syntax = "setp." FLOAT_TEST ".{bf16,bf16x2} p:pred|q, a, b, c:pred?", .since = 90, .lower = set_predicates},
    {.syntax = "set." INTEGER_TEST ".{u32,s32,f32,f16,bf16}.{" INTEGERS "} d, a:1, b:1, c:pred?", .lower = set_value},
    {.syntax = "set." FLOAT_TEST ".ftz?.{u32,s32,f32,f16,bf16}.f32 d, a:1, b:1, c:pred?", .lower = set_value},
    {.syntax = "set." FLOAT_TEST ".{u32,s32,f32,f16,bf16}.f64 d, a:1, b:1, c:pred?", .since = 13, .lower = set_value},
    {.syntax = "set." FLOAT_TEST ".ftz?.{u16,s16,u32,s32,f16,bf16}.{f16,bf16} d, a:1, b:1, c:pred?",
     .since = 53,
     .lower = set_value},
    {.syntax = "set." FLOAT_TEST ".ftz?.{u32,s32,f16x2,bf16x2}.{f16x2,bf16x2} d, a:1, b:1, c:pred?",
     .since = 53,
     .lower = set_value},
    {.syntax = "selp.{" INTEGERS ",f32,f64} d, a, b, c:pred",
     .lower = [](Operands& op) { op.d = select(op.c, op.a, op.b); }},
    {.syntax = "slct.{" INTEGERS ",f32,f64}.s32 d, a, b, c:1",
     .lower = [](Operands& op) { op.d = select(op.c >= 0, op.a, op.b); }},
    {.syntax = "slct.ftz?.{" INTEGERS ",f32,f64}.f32 d, a, b, c:1",
     .lower = [](Operands& op) { op.d = select(prepare(op, op.c) >= 0.0, op.a, op.b); }},
};

}  // namespace

Value holds(const Operands& op, Value left, Value right) {
  const auto* named = std::ranges::find_if(kComparisons, [&](const Comparison& each) { return op.has(each.name); });
  return (left.is_float() ? compare : compare_integers)(left, right, named->relations);
}

Family comparison_instructions() { return kInstructions; }

}  // namespace gridlock::isa
