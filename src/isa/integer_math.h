// Integer operations that several families use.
#pragma once

#include "isa/value.h"

namespace gridlock::isa {

Value absolute(Value value);
Value multiply_high(Value left, Value right);

// The lowest `count` bits, extended by the value's signedness.
Value keep_low_bits(Value value, Value count);
// Field number `index` of those with `bits` bits each, extended likewise.
Value field(Value value, unsigned index, unsigned bits);

// The nearest number that an integer of `bits` bits can hold, still in the value's own type.
Value clamp_to_integer(Value value, unsigned bits, bool is_signed);

// 1 or 0.
Value to_number(Value predicate, Type type);

}  // namespace gridlock::isa
