#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "ir/ir.h"
#include "support/numbers.h"

namespace gridlock::ir {

constexpr bool is_integer_operation(Op op) { return op >= Op::kAdd && op <= Op::kSignExtend; }

// An integer operation on zero-extended operands of `width` bits. Bits above the result's own may be set.
[[gnu::always_inline]] inline uint64_t evaluate(Op op, unsigned width, uint64_t a, uint64_t b, uint64_t c) {
  const int64_t signed_a = sign_extend(a, width);
  const int64_t signed_b = sign_extend(b, width);
  switch (op) {
      // clang-format off
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kMultiplyHighSigned: return static_cast<__int128>(signed_a) * signed_b >> width;
    case Op::kMultiplyHighUnsigned: return static_cast<unsigned __int128>(a) * b >> width;
    case Op::kDivideSigned: return b == 0 ? -1 : static_cast<__int128>(signed_a) / signed_b;
    case Op::kDivideUnsigned: return b == 0 ? -1 : a / b;
    case Op::kRemainderSigned: return b == 0 ? -1 : static_cast<__int128>(signed_a) % signed_b;
    case Op::kRemainderUnsigned: return b == 0 ? -1 : a % b;
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kShiftLeft: return b >= width ? 0 : a << b;
    case Op::kShiftRightSigned: return signed_a >> std::min<uint64_t>(b, width - 1);
    case Op::kShiftRightUnsigned: return b >= width ? 0 : a >> b;
    case Op::kMinSigned: return std::min(signed_a, signed_b);
    case Op::kMinUnsigned: return std::min(a, b);
    case Op::kMaxSigned: return std::max(signed_a, signed_b);
    case Op::kMaxUnsigned: return std::max(a, b);
    case Op::kCountOnes: return std::popcount(a);
    case Op::kLeadingZeros: return width - std::bit_width(a);
    case Op::kReverseBits: return __builtin_bitreverse64(a) >> (64 - width);
    case Op::kEqual: return a == b ? 1 : 0;
    case Op::kNotEqual: return a != b ? 1 : 0;
    case Op::kLessSigned: return signed_a < signed_b ? 1 : 0;
    case Op::kLessUnsigned: return a < b ? 1 : 0;
    case Op::kSelect: return a != 0 ? b : c;
    case Op::kTruncate: case Op::kZeroExtend: return a;
    case Op::kSignExtend: return signed_a;
    default: __builtin_unreachable();
      // clang-format on
  }
}

// The result of an integer operation on known operands, zero-extended. `operand` is the type of the last of them.
std::optional<uint64_t> fold(Op op, Type result, Type operand, std::span<const uint64_t> values);

// The operation that does the same as `op` when no operand is negative.
Op unsigned_twin(Op op);

}  // namespace gridlock::ir
