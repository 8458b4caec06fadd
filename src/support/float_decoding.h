#pragma once

#include <bit>

#include "support/float_format.h"

namespace gridlock {

// Written without branches, so that a loop over the lanes is vectorised.
template <const FloatFormat& Format>
float decode_float(uint32_t code) {
  constexpr auto kRebias = std::bit_cast<float>(static_cast<uint32_t>(2 * kSingle.bias() - Format.bias()) << 23);
  const uint32_t size = code & (Format.sign() - 1);
  const uint32_t shifted = size << (kSingle.fraction_bits - Format.fraction_bits);
  const uint32_t number = std::bit_cast<uint32_t>(std::bit_cast<float>(shifted) * kRebias);
  const uint32_t special = size > Format.largest() ? kSingle.infinity() : 0;
  const uint32_t sign = (code & Format.sign()) << (kSingle.bits() - Format.bits());
  return std::bit_cast<float>(number | special | sign);
}

}  // namespace gridlock
