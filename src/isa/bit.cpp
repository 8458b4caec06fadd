#include <array>

#include "isa/instruction.h"
#include "isa/integer_math.h"
#include "support/numbers.h"

namespace gridlock::isa {
namespace {

Value count_ones(Value value) { return emit(ir::Op::kCountOnes, value.type(), {value}).as(Type::kU32); }
Value leading_zeros(Value value) { return emit(ir::Op::kLeadingZeros, value.type(), {value}).as(Type::kU32); }
Value reverse(Value value) { return emit(ir::Op::kReverseBits, value.type(), {value}); }

Value mask(Type type, Value position, Value length) {
  return ~(position.constant(type, low_bits(ptx::bits(type))) << length) << position;
}

Value clamp_or_wrap(const Operands& op, Value count) { return op.has("wrap") ? count & 31 : count; }

void find_highest(Operands& op) {
  const unsigned top = op.a.bits() - 1;
  const Value bits = op.a.is_signed() ? op.a ^ (op.a >> top) : op.a;
  const Value zeros = leading_zeros(bits);
  op.d = op.has("shiftamt") ? select(bits != 0, zeros, -1) : zeros.constant(top) - zeros;
}

// The position of the lowest set bit after `skipped` others.
Value position_of_set_bit(Value bits, Value skipped) {
  Value position = bits.constant(0);
  for (unsigned step = 16; step != 0; step /= 2) {
    const Value below = count_ones(keep_low_bits(bits, position + step));
    position = select(below <= skipped, position + step, position);
  }
  return position;
}

void find_nth(Operands& op) {
  const Value backward = op.c < 0;
  const Value ahead = op.a >> op.b;
  const Value bits = select(backward, reverse(op.a) >> (op.b ^ 31), select(op.c == 0, ahead & 1, ahead));
  const Value skipped = max(absolute(op.c).as_unsigned(), 1) - 1;
  const Value distance = position_of_set_bit(bits, skipped);
  const Value found = select(skipped < count_ones(bits), select(backward, op.b - distance, op.b + distance), -1);
  op.d = select(op.c == INT32_MIN, found.constant(0), found);  // as on an H100
}

void insert(Operands& op) {
  const Value position = op.c & 0xff;
  const Value chosen = mask(op.type(), position, op["length"].read() & 0xff);
  op.d = ((op.a << position) & chosen) | (op.b & ~chosen);
}

// Each mode's four selectors, in the notation of the plain form.
constexpr std::array<std::pair<std::string_view, uint64_t>, 6> kPermuteModes = {{
    {"f4e", 0x6543'5432'4321'3210},
    {"b4e", 0x0123'7012'6701'5670},
    {"rc8", 0x3333'2222'1111'0000},
    {"ecl", 0x3333'3222'3211'3210},
    {"ecr", 0x3210'2210'1110'0000},
    {"rc16", 0x3232'1010'3232'1010},
}};

Value permute_selectors(const Operands& op) {
  for (const auto& [mode, selectors] : kPermuteModes) {
    if (op.has(mode)) return (op.constant(Type::kU64, selectors) >> ((op.c & 3) << 4)).as(Type::kU32);
  }
  return op.c;
}

void permute(Operands& op) {
  const Value selectors = permute_selectors(op);
  Value result = op.constant(Type::kB32, 0);
  for (unsigned i = 0; i < 4; ++i) {
    const Value selector = selectors >> (4 * i);
    const Value byte = select((selector & 4) == 0, op.a, op.b) >> ((selector & 3) << 3);
    const Value sign = field(byte.as_signed(), 7, 1);
    result = result | ((select((selector & 8) == 0, byte, sign) & 0xff) << (8 * i));
  }
  op.d = result;
}

constexpr Instruction kInstructions[] = {
    {.syntax = "popc.{b32,b64} d:u32, a", .since = 20, .lower = [](Operands& op) { op.d = count_ones(op.a); }},
    {.syntax = "clz.{b32,b64} d:u32, a", .since = 20, .lower = [](Operands& op) { op.d = leading_zeros(op.a); }},
    {.syntax = "brev.{b32,b64} d, a", .since = 20, .lower = [](Operands& op) { op.d = reverse(op.a); }},
    {.syntax = "bfind.shiftamt?.{u32,u64,s32,s64} d:u32, a", .since = 20, .lower = find_highest},
    {.syntax = "fns.b32 d, a, b:u32, c:s32", .since = 30, .lower = find_nth},
    {.syntax = "bfe.{u32,u64,s32,s64} d, a, b:u32, c:u32",
     .since = 20,
     .lower = [](Operands& op) { op.d = keep_low_bits(op.a >> (op.b & 0xff), op.c & 0xff); }},
    {.syntax = "bfi.{b32,b64} d, a, b, c:u32, length:u32", .since = 20, .lower = insert},
    {.syntax = "szext.{clamp,wrap}.{u32,s32} d, a, b:u32",
     .since = 70,
     .lower = [](Operands& op) { op.d = keep_low_bits(op.a, clamp_or_wrap(op, op.b)); }},
    {.syntax = "bmsk.{clamp,wrap}.b32 d, a, b",
     .since = 70,
     .lower = [](Operands& op) { op.d = mask(Type::kB32, clamp_or_wrap(op, op.a), clamp_or_wrap(op, op.b)); }},
    {.syntax = "prmt.b32.{f4e,b4e,rc8,ecl,ecr,rc16}? d, a, b, c", .since = 20, .lower = permute},
};

}  // namespace

Family bit_instructions() { return kInstructions; }

}  // namespace gridlock::isa
