#include "ir/fold.h"

namespace gridlock::ir {

std::optional<uint64_t> fold(Op op, Type result, Type operand, std::span<const uint64_t> values) {
  if (!is_integer_operation(op)) return std::nullopt;
  return evaluate(op, bits(operand), values[0], values[values.size() / 2], values.back()) & low_bits(bits(result));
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
