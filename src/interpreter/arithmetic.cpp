#include "interpreter/arithmetic.h"

#include <cmath>

#include "ir/fold.h"
#include "services/directed_rounding.h"
#include "support/vectorised.h"

namespace gridlock::interpreter {
namespace {

using bytecode::Step;
using ir::Op;
using ir::Rounding;

template <class Real>
using BitsOf =
    std::conditional_t<sizeof(Real) == 8, uint64_t, std::conditional_t<sizeof(Real) == 4, uint32_t, uint16_t>>;

template <class Real>
Real real(uint64_t bits) {
  return std::bit_cast<Real>(static_cast<BitsOf<Real>>(bits));
}

template <class Real>
uint64_t bits_of(Real value) {
  return std::bit_cast<BitsOf<Real>>(value);
}

template <class Real>
Real round(Real x, Rounding rounding) {
  if (rounding == Rounding::kNearest) return std::nearbyint(x);
  if (rounding == Rounding::kZero) return std::trunc(x);
  return rounding == Rounding::kDown ? std::floor(x) : std::ceil(x);
}

template <class Real>
Real extreme(Real x, Real y, bool least) {
  if (std::isnan(x)) return std::isnan(y) ? x + y : y;
  const bool y_is_below = y < x || (y == x && std::signbit(y));
  return std::isnan(y) || y_is_below != least ? x : y;
}

template <class Real>
ir::Relation relation(Real x, Real y) {
  if (x == y) return ir::kEqual;
  if (x > y) return ir::kGreater;
  return x < y ? ir::kLess : ir::kUnordered;
}

uint64_t to_integer(double x, unsigned bits, bool is_signed) {
  const uint64_t largest = low_bits(is_signed ? bits - 1 : bits);
  const double limit = 2.0 * static_cast<double>((largest >> 1) + 1);
  if (std::isnan(x)) return 0;
  if (x >= limit) return largest;
  if (x <= (is_signed ? -limit : 0)) return ~largest;
  return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(x)) : static_cast<uint64_t>(x);
}

template <class Number>
uint64_t to_real(Number x, unsigned bits) {
  if (bits == 64) return bits_of(static_cast<double>(x));
  return bits == 32 ? bits_of(static_cast<float>(x)) : bits_of(static_cast<_Float16>(x));
}

template <class Real>
[[gnu::always_inline]] inline uint64_t evaluate_real(Op op, const Step& step, Real x, Real y, Real z) {
  switch (op) {
      // clang-format off
    case Op::kFloatAdd: return bits_of(x + y);
    case Op::kFloatSubtract: return bits_of(x - y);
    case Op::kFloatMultiply: return bits_of(x * y);
    case Op::kFloatDivide: return bits_of(x / y);
    case Op::kFloatFma: return bits_of(std::fma(x, y, z));
    case Op::kFloatSqrt: return bits_of(__builtin_elementwise_sqrt(x));
    case Op::kFloatRound: return bits_of(round(x, static_cast<Rounding>(step.immediate)));
    case Op::kFloatMin: return bits_of(extreme(x, y, true));
    case Op::kFloatMax: return bits_of(extreme(x, y, false));
    case Op::kFloatCompare: return (relation(x, y) & step.immediate) != 0 ? 1 : 0;
    case Op::kFloatConvert: return to_real(x, step.bits);
    case Op::kFloatToSigned: return to_integer(x, step.bits, true);
    case Op::kFloatToUnsigned: return to_integer(x, step.bits, false);
    default: __builtin_unreachable();
      // clang-format on
  }
}

[[gnu::always_inline]] inline uint64_t evaluate_bits(Op op, const Step& step, uint64_t a, uint64_t b, uint64_t c) {
  switch (op) {
      // clang-format off
    case Op::kSignedToFloat: return to_real(sign_extend(a, step.operand_bits), step.bits);
    case Op::kUnsignedToFloat: return to_real(a, step.bits);
    case Op::kCanonicalNan: return std::isnan(real<float>(a)) ? 0x7fffffff : a;
    case Op::kToGeneric: return sign_extend(a, step.operand_bits) + step.immediate;
    case Op::kFromGeneric: return a;
    default: return ir::evaluate(op, step.operand_bits, a, b, c);
      // clang-format on
  }
}

struct Lanes {
  const Row& a;
  const Row& b;
  const Row& c;
  Row& __restrict result;
  uint64_t mask;

  [[gnu::always_inline]] void fill(auto evaluate) const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) result[lane] = evaluate(a[lane], b[lane], c[lane]) & mask;
  }
};

template <Op Which, class Real>
[[gnu::always_inline]] inline void fill_with_reals(const Step& step, const Lanes& lanes) {
  lanes.fill([&](uint64_t a, uint64_t b, uint64_t c) {
    return evaluate_real(Which, step, real<Real>(a), real<Real>(b), real<Real>(c));
  });
}

template <Op Which, ir::Trait Kind>
[[gnu::always_inline]] inline void fill(const Step& step, const Lanes& lanes) {
  if constexpr (Kind == ir::Trait::kFloat) {
    step.operand_bits == 64 ? fill_with_reals<Which, double>(step, lanes) : fill_with_reals<Which, float>(step, lanes);
  } else if constexpr (Kind == ir::Trait::kPure || Kind == ir::Trait::kCommutative) {
    lanes.fill([&](uint64_t a, uint64_t b, uint64_t c) { return evaluate_bits(Which, step, a, b, c); });
  }
}

void directed_fma(const Step& step, const Lanes& lanes) {
#pragma STDC FENV_ACCESS ON
  const services::RoundingScope scope(step.immediate);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes.result[lane] =
        bits_of(fmaf(real<float>(lanes.a[lane]), real<float>(lanes.b[lane]), real<float>(lanes.c[lane])));
}

GRIDLOCK_VECTORISED void fill(const Step step, const Lanes lanes) {
  switch (step.op) {
#define OP(name, trait) \
  case Op::k##name:     \
    return fill<Op::k##name, ir::Trait::trait>(step, lanes);
#include "ir/ops.inc"
#undef OP
  }
}

}  // namespace

void compute(const Step& step, const Row& a, const Row& b, const Row& c, Row& result) {
  const Lanes lanes{a, b, c, result, low_bits(step.bits)};
  if (step.op == Op::kFloatFma && static_cast<Rounding>(step.immediate) != Rounding::kNearest)
    return directed_fma(step, lanes);
  if (step.op != Op::kFloatConvert || step.operand_bits != 16) return fill(step, lanes);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) result[lane] = bits_of<float>(real<_Float16>(a[lane]));
}

}  // namespace gridlock::interpreter
