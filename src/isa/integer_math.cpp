#include "isa/integer_math.h"

#include "support/numbers.h"

namespace gridlock::isa {

Value absolute(Value value) { return max(value, -value); }

Value multiply_high(Value left, Value right) {
  return emit(left.is_signed() ? ir::Op::kMultiplyHighSigned : ir::Op::kMultiplyHighUnsigned, left.type(),
              {left, right});
}

Value keep_low_bits(Value value, Value count) {
  const Value unused = count.constant(value.bits()) - min(count, value.bits());
  return (value << unused) >> unused;
}

Value field(Value value, unsigned index, unsigned bits) {
  return (value << (value.bits() - (index + 1) * bits)) >> (value.bits() - bits);
}

Value clamp_to_integer(Value value, unsigned bits, bool is_signed) {
  const unsigned magnitude_bits = bits - is_signed;
  const uint64_t largest = low_bits(magnitude_bits);
  if (magnitude_bits < value.bits() - value.is_signed()) value = min(value, largest);
  if (!value.is_signed()) return value;
  if (!is_signed) return max(value, 0);
  return bits < value.bits() ? max(value, ~largest) : value;
}

Value to_number(Value predicate, Type type) { return select(predicate, predicate.constant(type, 1), 0); }

}  // namespace gridlock::isa
