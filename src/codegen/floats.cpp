#include <llvm/IR/IntrinsicsX86.h>

#include <cmath>

#include "codegen/arithmetic.h"

namespace gridlock::codegen {
namespace {

using ir::Op;
using ir::Rounding;
namespace intrinsic = llvm::Intrinsic;

llvm::Type* real_type(Emitter& e, llvm::Type* bits) {
  const unsigned width = bits->getScalarSizeInBits();
  return bits->getWithNewType(width == 16 ? e.getHalfTy() : width == 32 ? e.getFloatTy() : e.getDoubleTy());
}

Value* real(Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

// Rounds to nearest in doubles, keeping the error (Knuth's two-sum), and then steps to the neighbour if need be.
Value* emulate_directed_fma(Emitter& e, llvm::ArrayRef<Value*> x, Rounding rounding) {
  llvm::Type* wide = x[0]->getType()->getWithNewType(e.getDoubleTy());
  llvm::Type* bits = x[0]->getType()->getWithNewType(e.getInt32Ty());
  Value* product = e.CreateFMul(e.CreateFPExt(x[0], wide), e.CreateFPExt(x[1], wide));
  Value* addend = e.CreateFPExt(x[2], wide);
  Value* sum = e.CreateFAdd(product, addend);
  Value* added = e.CreateFSub(sum, product);
  Value* error = e.CreateFAdd(e.CreateFSub(product, e.CreateFSub(sum, added)), e.CreateFSub(addend, added));
  Value* nearest = e.CreateFPTrunc(sum, x[0]->getType());
  Value* excess = e.CreateFAdd(e.CreateFSub(sum, e.CreateFPExt(nearest, wide)), error);

  Value* result = e.CreateBitCast(nearest, bits);
  Value* negative = e.CreateIsNeg(result);
  Value* below = e.CreateFCmpOLT(excess, real(excess, 0));
  Value* above = e.CreateFCmpOGT(excess, real(excess, 0));
  Value* steps = rounding == Rounding::kDown ? below
                 : rounding == Rounding::kUp ? above
                                             : e.CreateSelect(negative, above, below);
  Value* outwards = e.CreateXor(negative, above);
  Value* step = e.CreateSelect(outwards, Emitter::number(result, 1), Emitter::number(result, -1));
  result = e.CreateSelect(steps, e.CreateAdd(result, step), result);
  if (rounding != Rounding::kDown) return result;
  // Terms that cancel exactly give -0.
  Value* signs =
      e.CreateXor(e.CreateXor(e.CreateBitCast(x[0], bits), e.CreateBitCast(x[1], bits)), e.CreateBitCast(x[2], bits));
  Value* cancelled = e.CreateAnd(e.CreateFCmpOEQ(sum, real(sum, 0)), e.CreateIsNeg(signs));
  return e.CreateSelect(cancelled, Emitter::number(result, 1U << 31), result);
}

Value* fma(Emitter& e, llvm::ArrayRef<Value*> x, Rounding rounding) {
  if (rounding == Rounding::kNearest) return e.CreateIntrinsic(intrinsic::fma, {x[0]->getType()}, x);
  if (!e.unit.avx512 || !x[0]->getType()->isVectorTy()) return emulate_directed_fma(e, x, rounding);
  constexpr unsigned kLanes = 16;
  constexpr int kEmbeddedRounding[] = {8, 11, 9, 10};
  llvm::SmallVector<Value*, 2> halves;
  for (const unsigned first : {0U, kLanes}) {
    halves.push_back(
        e.CreateIntrinsic(intrinsic::x86_avx512_vfmadd_ps_512,
                          {e.slice(x[0], first, kLanes), e.slice(x[1], first, kLanes), e.slice(x[2], first, kLanes),
                           e.getInt32(kEmbeddedRounding[static_cast<int>(rounding)])}));
  }
  return e.concatenate(halves);
}

// LLVM's own saturating conversions are not vectorised.
Value* to_integer(Emitter& e, Value* x, llvm::Type* result, bool is_signed) {
  const unsigned width = result->getScalarSizeInBits();
  const double limit = std::ldexp(1.0, is_signed ? width - 1 : width);
  const auto largest = is_signed ? llvm::APInt::getSignedMaxValue(width) : llvm::APInt::getMaxValue(width);
  Value* value = is_signed ? e.CreateFPToSI(x, result) : e.CreateFPToUI(x, result);
  value = e.CreateSelect(e.CreateFCmpOGE(x, real(x, limit)), llvm::ConstantInt::get(result, largest), value);
  value = e.CreateSelect(e.CreateFCmpULE(x, real(x, is_signed ? -limit : 0)), llvm::ConstantInt::get(result, ~largest),
                         value);
  return is_signed ? e.CreateSelect(e.CreateFCmpUNO(x, x), Emitter::number(value, 0), value) : value;
}

Value* compute(Emitter& e, const ir::Instruction& instruction, llvm::ArrayRef<Value*> x, llvm::Type* result) {
  constexpr intrinsic::ID kToWhole[] = {intrinsic::roundeven, intrinsic::trunc, intrinsic::floor, intrinsic::ceil};
  switch (instruction.op) {
      // clang-format off
    case Op::kFloatAdd: return e.CreateFAdd(x[0], x[1]);
    case Op::kFloatSubtract: return e.CreateFSub(x[0], x[1]);
    case Op::kFloatMultiply: return e.CreateFMul(x[0], x[1]);
    case Op::kFloatDivide: return e.CreateFDiv(x[0], x[1]);
    case Op::kFloatFma: return fma(e, x, static_cast<Rounding>(instruction.immediate));
    case Op::kFloatSqrt: return e.CreateUnaryIntrinsic(intrinsic::sqrt, x[0]);
    case Op::kFloatRound: return e.CreateUnaryIntrinsic(kToWhole[instruction.immediate], x[0]);
    case Op::kFloatMin: return e.CreateMinimumNum(x[0], x[1]);
    case Op::kFloatMax: return e.CreateMaximumNum(x[0], x[1]);
    // A set of Relations is spelled as LLVM spells its predicates.
    case Op::kFloatCompare: return e.CreateFCmp(static_cast<llvm::CmpInst::Predicate>(instruction.immediate), x[0], x[1]);
    case Op::kFloatConvert: return e.CreateFPCast(x[0], real_type(e, result));
    case Op::kFloatToSigned: return to_integer(e, x[0], result, true);
    case Op::kFloatToUnsigned: return to_integer(e, x[0], result, false);
    default: llvm_unreachable("not a floating-point operation");
      // clang-format on
  }
}

}  // namespace

Value* emit_float_arithmetic(Emitter& e, const ir::Instruction& instruction, llvm::ArrayRef<Value*> operands,
                             llvm::Type* result) {
  if (instruction.op == Op::kSignedToFloat || instruction.op == Op::kUnsignedToFloat) {
    const auto cast = instruction.op == Op::kSignedToFloat ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
    return e.CreateBitCast(e.CreateCast(cast, operands[0], real_type(e, result)), result);
  }
  llvm::SmallVector<Value*, 3> reals;
  for (Value* operand : operands) reals.push_back(e.CreateBitCast(operand, real_type(e, operand->getType())));
  if (instruction.op == Op::kCanonicalNan) {
    return e.CreateSelect(e.CreateFCmpUNO(reals[0], reals[0]), Emitter::number(operands[0], 0x7fffffff), operands[0]);
  }
  return e.CreateBitCast(compute(e, instruction, reals, result), result);
}

}  // namespace gridlock::codegen
