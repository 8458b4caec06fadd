#pragma once

#include <bit>
#include <cmath>

#include "services/factor.h"
#include "support/float_format.h"

namespace gridlock::services {

// Adds a * b to `accumulators`. May change the factors.
void accumulate(const abi::MatrixProduct& product, Factor<float>& a, Factor<float>& b,
                std::span<Register> accumulators);
void accumulate(const abi::MatrixProduct& product, Factor<double>& a, Factor<double>& b,
                std::span<Register> accumulators);

inline float as_single(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
inline uint32_t result_bits(float value) {
  return std::isnan(value) ? static_cast<uint32_t>(kSingle.canonical_nan()) : std::bit_cast<uint32_t>(value);
}

}  // namespace gridlock::services
