#include <llvm/IR/PatternMatch.h>

#include "codegen/arithmetic.h"

namespace gridlock::codegen {
namespace {

using ir::Op;
namespace intrinsic = llvm::Intrinsic;

unsigned width_of(Value* value) { return value->getType()->getScalarSizeInBits(); }

Value* multiply_high(Emitter& e, Value* a, Value* b, bool is_signed) {
  if (a->getType()->isVectorTy() && width_of(a) == 64) {
    return e.map_lanes({a, b}, e.getInt64Ty(),
                       [&](auto lane) { return multiply_high(e, lane[0], lane[1], is_signed); });
  }
  llvm::Type* wide = a->getType()->getExtendedType();
  Value* product = e.CreateMul(e.CreateIntCast(a, wide, is_signed), e.CreateIntCast(b, wide, is_signed));
  return e.CreateTrunc(e.CreateLShr(product, width_of(a)), a->getType());
}

// `b` is neither 0 nor, if signed, -1.
Value* quotient(Emitter& e, Value* a, Value* b, bool is_signed) {
  const bool vector = a->getType()->isVectorTy();
  if (vector && width_of(a) == 64) {
    return e.map_lanes({a, b}, e.getInt64Ty(), [&](auto lane) { return quotient(e, lane[0], lane[1], is_signed); });
  }
  if (!vector || llvm::isa<llvm::Constant>(b)) return is_signed ? e.CreateSDiv(a, b) : e.CreateUDiv(a, b);
  // CPUs divide no integer vectors, and a double holds the quotient of 32-bit numbers closely enough to truncate.
  llvm::Type* real = Emitter::vector_type(e.getDoubleTy());
  if (is_signed) return e.CreateFPToSI(e.CreateFDiv(e.CreateSIToFP(a, real), e.CreateSIToFP(b, real)), a->getType());
  return e.CreateFPToUI(e.CreateFDiv(e.CreateUIToFP(a, real), e.CreateUIToFP(b, real)), a->getType());
}

Value* divide(Emitter& e, Value* a, Value* b, bool is_signed, bool remainder) {
  Value* by_zero = e.CreateIsNull(b);
  Value* by_minus_one = e.CreateICmpEQ(b, Emitter::number(b, is_signed ? -1 : 0));
  Value* safe = e.CreateSelect(e.CreateOr(by_zero, by_minus_one), Emitter::number(b, 1), b);
  Value* result = e.CreateSelect(by_minus_one, e.CreateNeg(a), quotient(e, a, safe, is_signed));
  if (remainder) result = e.CreateSub(a, e.CreateMul(result, b));
  return e.CreateSelect(by_zero, Emitter::number(a, -1), result);
}

Value* shift(Emitter& e, Op op, Value* a, Value* amount) {
  Value* in_range = e.CreateICmpULT(amount, Emitter::number(amount, width_of(a)));
  if (op == Op::kShiftRightSigned) {
    return e.CreateAShr(a, e.CreateSelect(in_range, amount, Emitter::number(amount, width_of(a) - 1)));
  }
  if (llvm::PatternMatch::match(in_range, llvm::PatternMatch::m_Zero())) return Emitter::number(a, 0);
  Value* shifted = op == Op::kShiftLeft ? e.CreateShl(a, amount) : e.CreateLShr(a, amount);
  if (llvm::PatternMatch::match(in_range, llvm::PatternMatch::m_One())) return shifted;
  return e.CreateSelect(in_range, shifted, Emitter::number(a, 0));
}

}  // namespace

Value* emit_arithmetic(Emitter& e, const ir::Instruction& instruction, llvm::ArrayRef<Value*> operands,
                       llvm::Type* result) {
  Value* a = operands.front();
  Value* b = operands.back();
  result = a->getType()->getWithNewType(result);
  switch (const Op op = instruction.op) {
      // clang-format off
    case Op::kAdd: return e.CreateAdd(a, b);
    case Op::kSubtract: return e.CreateSub(a, b);
    case Op::kMultiply: return e.CreateMul(a, b);
    case Op::kMultiplyHighSigned: return multiply_high(e, a, b, true);
    case Op::kMultiplyHighUnsigned: return multiply_high(e, a, b, false);
    case Op::kDivideSigned: return divide(e, a, b, true, false);
    case Op::kDivideUnsigned: return divide(e, a, b, false, false);
    case Op::kRemainderSigned: return divide(e, a, b, true, true);
    case Op::kRemainderUnsigned: return divide(e, a, b, false, true);
    case Op::kAnd: return e.CreateAnd(a, b);
    case Op::kOr: return e.CreateOr(a, b);
    case Op::kXor: return e.CreateXor(a, b);
    case Op::kShiftLeft: case Op::kShiftRightSigned: case Op::kShiftRightUnsigned: return shift(e, op, a, b);
    case Op::kMinSigned: return e.CreateBinaryIntrinsic(intrinsic::smin, a, b);
    case Op::kMinUnsigned: return e.CreateBinaryIntrinsic(intrinsic::umin, a, b);
    case Op::kMaxSigned: return e.CreateBinaryIntrinsic(intrinsic::smax, a, b);
    case Op::kMaxUnsigned: return e.CreateBinaryIntrinsic(intrinsic::umax, a, b);
    case Op::kCountOnes: return e.CreateUnaryIntrinsic(intrinsic::ctpop, a);
    case Op::kLeadingZeros: return e.CreateBinaryIntrinsic(intrinsic::ctlz, a, e.getFalse());
    case Op::kReverseBits: return e.CreateUnaryIntrinsic(intrinsic::bitreverse, a);
    case Op::kEqual: return e.CreateICmpEQ(a, b);
    case Op::kNotEqual: return e.CreateICmpNE(a, b);
    case Op::kLessSigned: return e.CreateICmpSLT(a, b);
    case Op::kLessUnsigned: return e.CreateICmpULT(a, b);
    case Op::kSelect: return e.CreateSelect(a, operands[1], b);
    case Op::kTruncate: case Op::kFromGeneric: return e.CreateTrunc(a, result);
    case Op::kZeroExtend: return e.CreateZExt(a, result);
    case Op::kSignExtend: return e.CreateSExt(a, result);
    // clang-format on
    case Op::kToGeneric:
      return e.CreateAdd(e.CreateSExt(a, result),
                         llvm::ConstantInt::get(result, abi::window(instruction.access.space)));
    default:
      return emit_float_arithmetic(e, instruction, operands, result);
  }
}

}  // namespace gridlock::codegen
