// The video instructions, which work on the bytes and half-words that their operands' selectors name.
//
// Today's GPUs emulate the scalar ones, and depart from the manual in saturation, in the .h1 merge and in vmad's signs.
// We do as an H100 does.
#include <fmt/format.h>

#include <algorithm>

#include "isa/comparison.h"
#include "isa/instruction.h"
#include "isa/integer_math.h"
#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::isa {
namespace {

// The primary operation, on signed numbers wide enough for its result.
using Primary = Value (*)(const Operands& op, Value a, Value b);

Value add(const Operands&, Value a, Value b) { return a + b; }
Value subtract(const Operands&, Value a, Value b) { return a - b; }
Value distance(const Operands&, Value a, Value b) { return absolute(a - b); }
Value smaller(const Operands&, Value a, Value b) { return min(a, b); }
Value larger(const Operands&, Value a, Value b) { return max(a, b); }
Value average(const Operands&, Value a, Value b) { return select(a + b < 0, a + b, a + b + 1) >> 1; }
Value test(const Operands& op, Value a, Value b) { return to_number(holds(op, a, b), a.type()); }

Value shift_amount(const Operands& op, Value b) { return op.has("wrap") ? b & 31 : min(b, 32); }
Value shift_left(const Operands& op, Value a, Value b) { return a << shift_amount(op, b); }
Value shift_right(const Operands& op, Value a, Value b) { return a >> shift_amount(op, b); }

// The fields that a selector such as h1 or b3210 names.
struct Selection {
  unsigned bits = 32;
  std::vector<unsigned> indices{0};  // for the lowest element first
};

Selection selection(const Operand& operand, std::string_view otherwise = "") {
  const std::string_view text = operand.source().selector.empty() ? otherwise : operand.source().selector;
  if (text.empty()) return {};
  Selection found{.bits = text[0] == 'b' ? 8U : 16U, .indices = {}};
  for (size_t i = text.size() - 1; i > 0; --i) found.indices.push_back(text[i] - '0');
  const auto is_outside = [&](unsigned index) { return index >= 64 / found.bits; };
  if (found.indices.empty() || std::ranges::any_of(found.indices, is_outside)) {
    throw InputError(fmt::format(".{} selects no bytes or half-words; write it like .b0 or .h10", text));
  }
  return found;
}

Value merge(Value into, Value part, unsigned index, unsigned bits) {
  const uint64_t mask = low_bits(bits) << (index * bits);
  return (into & ~mask) | ((part.as(into.type()) << (index * bits)) & mask);
}

Value saturate(const Operands& op, Value value, unsigned bits) {
  return clamp_to_integer(value, bits, ptx::is_signed(op.d.type()));
}

Value saturate_scalar(const Operands& op, Value exact, unsigned bits, bool is_shift) {
  const bool is_signed = ptx::is_signed(op.d.type());
  if (is_shift) return saturate(op, field(exact, 0, 34), 32);
  if (bits < 32) return min(exact.as_unsigned(), low_bits(bits - is_signed));
  return is_signed ? saturate(op, exact, 32) : max(exact, 0);
}

Value scalar_operand(const Operand& operand) {
  const auto [bits, indices] = selection(operand);
  return field(operand.read(), indices[0], bits).as(Type::kS64);
}

template <Primary Operation>
void scalar(Operands& op) {
  const auto [bits, indices] = selection(op.d);
  if (op["c"].present() != (bits != 32 || !op.which({"add", "min", "max"}).empty())) {
    throw InputError("a fourth operand goes with .add, .min, .max or a selector on the destination");
  }
  const Value exact = Operation(op, scalar_operand(op["a"]), scalar_operand(op["b"]));
  const bool is_shift = Operation == shift_left || Operation == shift_right;
  const bool keeps_one_word = Operation == add || Operation == subtract || (is_shift && op.has("sat"));
  Value result = op.has("sat") ? saturate_scalar(op, exact, bits, is_shift) : exact;
  if (keeps_one_word) result = result.as(Type::kS32);
  result = result.as(ptx::type_of(ptx::kind(op.d.type()), 64));
  if (op.has("add")) result = result + op.c.as(Type::kS64);
  if (op.has("min")) result = min(result, op.c.as(Type::kS64));
  if (op.has("max")) result = max(result, op.c.as(Type::kS64));
  if (bits == 16) result = result >> (16 * indices[0]);
  op.d = bits == 32 ? result : merge(op.c, result, indices[0], bits);
}

void multiply_add(Operands& op) {
  const bool negates_product = op["a"].source().negated != op["b"].source().negated;
  const bool negates_c = op["c"].source().negated;
  const bool is_signed = op.a.is_signed() || op.b.is_signed() || negates_product || negates_c;
  const auto extended = [](Value word) { return word.as(Type::kS32).as(Type::kS64); };
  const Value product = extended(scalar_operand(op["a"])) * extended(scalar_operand(op["b"]));
  const unsigned carry = op.has("po") || negates_product || negates_c;
  const Value sum = (negates_product ? ~product : product) + extended(negates_c ? ~op.c : op.c) + carry;
  const unsigned scale = op.has("shr7") ? 7 : (op.has("shr15") ? 15 : 0);
  const Value scaled = (sum.as(is_signed ? Type::kS64 : Type::kU64) >> scale).as_signed();
  op.d = op.has("sat") ? clamp_to_integer(scaled, 32, is_signed) : scaled;
}

// The fields of a and b are numbered through both registers.
Values packed_operand(const Operands& op, const Operand& operand, std::string_view otherwise, unsigned count) {
  const auto [bits, indices] = selection(operand, otherwise);
  if (indices.size() != count || bits * count != 32) {
    throw InputError(fmt::format("this instruction's sources take a selector like .{}", otherwise));
  }
  Values fields;
  for (const unsigned index : indices) {
    fields.push_back(field((index < count ? op.a : op.b).as(operand.type()), index % count, bits).as_signed());
  }
  return fields;
}

template <Primary Operation, unsigned Count>
void packed(Operands& op) {
  constexpr unsigned kBits = 32 / Count;
  constexpr std::string_view kFirst = Count == 2 ? "h10" : "b3210";
  const Values a = packed_operand(op, op["a"], kFirst, Count);
  const Values b = packed_operand(op, op["b"], Count == 2 ? "h32" : "b7654", Count);
  Value result = op.c;
  for (const unsigned i : selection(op.d, kFirst).indices) {
    if (i >= Count) throw InputError(fmt::format("this instruction's destination takes a part of .{}", kFirst));
    const Value exact = Operation(op, a[i], b[i]);
    const Value element = op.has("sat") ? saturate(op, exact, kBits) : exact;
    result = op.has("add") ? result + element : merge(result, element, i, kBits);
  }
  op.d = result;
}

#define TYPES ".{u32,s32}.{u32,s32}.{u32,s32}"
#define SCALAR TYPES ".sat?.{add,min,max}? d, a:1, b:2, c?"
#define SHIFT ".{u32,s32}.{u32,s32}.u32.sat?.{clamp,wrap}.{add,min,max}? d, a:1, b:2, c?"
#define PACKED TYPES ".{sat,add}? d, a:1, b:2, c"
#define TEST ".{u32,s32}.{u32,s32}.{eq,ne,lt,le,gt,ge}"

constexpr Instruction kInstructions[] = {
    {.syntax = "vadd" SCALAR, .since = 20, .lower = scalar<add>},
    {.syntax = "vsub" SCALAR, .since = 20, .lower = scalar<subtract>},
    {.syntax = "vabsdiff" SCALAR, .since = 20, .lower = scalar<distance>},
    {.syntax = "vmin" SCALAR, .since = 20, .lower = scalar<smaller>},
    {.syntax = "vmax" SCALAR, .since = 20, .lower = scalar<larger>},
    {.syntax = "vshl" SHIFT, .since = 20, .lower = scalar<shift_left>},
    {.syntax = "vshr" SHIFT, .since = 20, .lower = scalar<shift_right>},
    {.syntax = "vset" TEST ".{add,min,max}? d, a, b:1, c?", .since = 20, .lower = scalar<test>},
    {.syntax = "vmad" TYPES ".po?.sat?.{shr7,shr15}? d, a:1, b:2, c", .since = 20, .lower = multiply_add},
    {.syntax = "vadd2" PACKED, .since = 30, .lower = packed<add, 2>},
    {.syntax = "vsub2" PACKED, .since = 30, .lower = packed<subtract, 2>},
    {.syntax = "vavrg2" PACKED, .since = 30, .lower = packed<average, 2>},
    {.syntax = "vabsdiff2" PACKED, .since = 30, .lower = packed<distance, 2>},
    {.syntax = "vmin2" PACKED, .since = 30, .lower = packed<smaller, 2>},
    {.syntax = "vmax2" PACKED, .since = 30, .lower = packed<larger, 2>},
    {.syntax = "vset2" TEST ".add? d:u32, a, b:1, c:u32", .since = 30, .lower = packed<test, 2>},
    {.syntax = "vadd4" PACKED, .since = 30, .lower = packed<add, 4>},
    {.syntax = "vsub4" PACKED, .since = 30, .lower = packed<subtract, 4>},
    {.syntax = "vavrg4" PACKED, .since = 30, .lower = packed<average, 4>},
    {.syntax = "vabsdiff4" PACKED, .since = 30, .lower = packed<distance, 4>},
    {.syntax = "vmin4" PACKED, .since = 30, .lower = packed<smaller, 4>},
    {.syntax = "vmax4" PACKED, .since = 30, .lower = packed<larger, 4>},
    {.syntax = "vset4" TEST ".add? d:u32, a, b:1, c:u32", .since = 30, .lower = packed<test, 4>},
};

}  // namespace

Family video_instructions() { return kInstructions; }

}  // namespace gridlock::isa
