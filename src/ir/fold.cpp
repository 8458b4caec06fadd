#include "ir/fold.h"

#include <algorithm>

#include "support/numbers.h"

namespace gridlock::ir {
namespace {

std::optional<uint64_t> fold_unmasked(Op op, unsigned width, std::span<const uint64_t> values) {
  const uint64_t a = values[0];
  const uint64_t b = values.size() > 1 ? values[1] : 0;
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
    case Op::kEqual: return a == b;
    case Op::kNotEqual: return a != b;
    case Op::kLessSigned: return signed_a < signed_b;
    case Op::kLessUnsigned: return a < b;
    case Op::kSelect: return a != 0 ? b : values[2];
    case Op::kTruncate: case Op::kZeroExtend: return a;
    case Op::kSignExtend: return signed_a;
    default: return std::nullopt;
      // clang-format on
  }
}

}  // namespace

std::optional<uint64_t> fold(Op op, Type result, Type operand, std::span<const uint64_t> values) {
  if (values.empty()) return std::nullopt;
  const auto value = fold_unmasked(op, bits(operand), values);
  return value ? std::optional(*value & low_bits(bits(result))) : std::nullopt;
}

Op unsigned_twin(Op op) {
  switch (op) {
      // clang-format off
    case Op::kDivideSigned: return Op::kDivideUnsigned;
    case Op::kRemainderSigned: return Op::kRemainderUnsigned;
    case Op::kShiftRightSigned: return Op::kShiftRightUnsigned;
    case Op::kMinSigned: return Op::kMinUnsigned;
    case Op::kMaxSigned: return Op::kMaxUnsigned;
    case Op::kLessSigned: return Op::kLessUnsigned;
    case Op::kSignExtend: return Op::kZeroExtend;
    default: return op;
      // clang-format on
  }
}

}  // namespace gridlock::ir
