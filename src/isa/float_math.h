// Operations on floats of every format, as a GPU does them. The IR has only singles and doubles, so the smaller formats
// are widened, worked on, and narrowed again.
#pragma once

#include "isa/operands.h"
#include "support/float_format.h"

namespace gridlock::isa {

using ir::Rounding;

FloatFormat format_of(Type type);

// From .rn, .rzi and their kin; to nearest if there is none.
Rounding rounding_of(const Operands& op);

// These work on the bits, in any format.
Value sign_bit(Value value);  // as an unsigned integer
Value magnitude(Value value);
Value with_sign(Value positive, Value sign_bit);
Value is_nan(Value value);
Value flush(Value value);  // a subnormal becomes a zero of its sign
// A GPU flushes a result if it would be below the normal range even with a wider exponent. `doubled`, the rounded
// result of twice the exact one, tells.
Value flush_result(Value result, Value doubled);

// These take singles or doubles.
Value compare(Value left, Value right, unsigned relations);
Value canonical(Value value);  // gives a single's NaN the GPU's payload
Value saturate(Value value);   // to [0, 1]
Value relu(Value value);
Value fma(Value left, Value right, Right addend);
Value round_to_whole(Value value, Rounding rounding);
// FloatAdd, FloatSubtract, FloatMultiply, FloatDivide, FloatFma or FloatSqrt.
Value rounded(ir::Op operation, const Values& operands, Rounding rounding);

// To a single, exactly; a double stays as it is.
Value widen(Value value);
Value widen_to_double(Value value);
// From a single or a double to f32, f16, bf16 or tf32; or to the value's own type. In the last three, NaNs are
// canonical.
Value narrow(Value value, Type to, Rounding rounding = Rounding::kNearest);
// Of a single's two roundings, the one from which a second rounding to fewer bits is right.
Value round_to_odd(Value down, Value up);

}  // namespace gridlock::isa
