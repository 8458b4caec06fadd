// The layouts of floats: a sign, a biased exponent and a fraction.
#pragma once

#include <cstdint>

#include "support/numbers.h"

namespace gridlock {

struct FloatFormat {
  // What the highest exponent stands for.
  enum class Top : uint8_t { kInfinityAndNans, kNumbersAndOneNan, kNumbers };

  unsigned exponent_bits = 0;
  unsigned fraction_bits = 0;
  Top top = Top::kInfinityAndNans;

  [[nodiscard]] constexpr unsigned bits() const { return 1 + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr int bias() const { return static_cast<int>(low_bits(exponent_bits - 1)); }

  // Bit patterns.
  [[nodiscard]] constexpr uint64_t sign() const { return uint64_t{1} << (bits() - 1); }
  [[nodiscard]] constexpr uint64_t smallest_normal() const { return uint64_t{1} << fraction_bits; }
  [[nodiscard]] constexpr uint64_t one() const { return bias() * smallest_normal(); }
  [[nodiscard]] constexpr uint64_t infinity() const { return sign() - smallest_normal(); }
  [[nodiscard]] constexpr uint64_t canonical_nan() const { return sign() - 1; }
  [[nodiscard]] constexpr uint64_t largest() const {
    if (top == Top::kInfinityAndNans) return infinity() - 1;
    return top == Top::kNumbers ? sign() - 1 : sign() - 2;
  }
};

inline constexpr FloatFormat kDouble{11, 52};
inline constexpr FloatFormat kSingle{8, 23};
inline constexpr FloatFormat kTensorFloat{8, 10};  // kept in the upper bits of 32
inline constexpr FloatFormat kHalf{5, 10};
inline constexpr FloatFormat kBfloat{8, 7};
inline constexpr FloatFormat kE5m2{5, 2};
inline constexpr FloatFormat kE4m3{4, 3, FloatFormat::Top::kNumbersAndOneNan};
inline constexpr FloatFormat kE3m2{3, 2, FloatFormat::Top::kNumbers};
inline constexpr FloatFormat kE2m3{2, 3, FloatFormat::Top::kNumbers};
inline constexpr FloatFormat kE2m1{2, 1, FloatFormat::Top::kNumbers};

}  // namespace gridlock
