#include "services/factor.h"

#include <array>
#include <bit>

#include "support/float_decoding.h"
#include "support/vectorised.h"

namespace gridlock::services {
namespace {

using abi::Element;

template <unsigned Bits>
float decode_signed(uint32_t code) {
  return static_cast<float>(static_cast<int32_t>(code << (32 - Bits)) >> (32 - Bits));
}

template <unsigned Bits>
float decode_unsigned(uint32_t code) {
  return static_cast<float>(static_cast<int32_t>(code & low_bits(Bits)));
}

float decode_bfloat(uint32_t code) { return std::bit_cast<float>(code << 16); }
float decode_tensor_float(uint32_t code) { return std::bit_cast<float>(code >> 13 << 13); }

float decode_padded_e2m1(uint32_t code) { return decode_float<kE2m1>(code >> 2); }

template <unsigned Bits, float (*Decode)(uint32_t)>
[[gnu::always_inline]] inline void decode_lanes(const Register& source, PerLane<float>* slices) {
  for (unsigned shift = 0; shift < 32; shift += Bits, ++slices) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      (*slices)[lane] = Decode(static_cast<uint32_t>(source[lane]) >> shift);
  }
}

GRIDLOCK_VECTORISED void decode_to(Element element, const Register& source, PerLane<float>* slices) {
  switch (element) {
      // clang-format off
    case Element::kB1: return decode_lanes<1, decode_unsigned<1>>(source, slices);
    case Element::kU4: return decode_lanes<4, decode_unsigned<4>>(source, slices);
    case Element::kS4: return decode_lanes<4, decode_signed<4>>(source, slices);
    case Element::kE2m1: return decode_lanes<4, decode_float<kE2m1>>(source, slices);
    case Element::kU8: return decode_lanes<8, decode_unsigned<8>>(source, slices);
    case Element::kS8: return decode_lanes<8, decode_signed<8>>(source, slices);
    case Element::kE2m1InByte: return decode_lanes<8, decode_padded_e2m1>(source, slices);
    case Element::kE2m3: return decode_lanes<8, decode_float<kE2m3>>(source, slices);
    case Element::kE3m2: return decode_lanes<8, decode_float<kE3m2>>(source, slices);
    case Element::kE4m3: return decode_lanes<8, decode_float<kE4m3>>(source, slices);
    case Element::kE5m2: return decode_lanes<8, decode_float<kE5m2>>(source, slices);
    case Element::kF16: return decode_lanes<16, decode_float<kHalf>>(source, slices);
    case Element::kBf16: return decode_lanes<16, decode_bfloat>(source, slices);
    default: return decode_lanes<32, decode_tensor_float>(source, slices);
      // clang-format on
  }
}

void decode_to(Element element, const Register& source, PerLane<double>* slices) {
  if (element == Element::kF64) {
    *slices = std::bit_cast<PerLane<double>>(source);
    return;
  }
  std::array<PerLane<float>, 32> singles;
  decode(element, source, singles.data());
  for (unsigned i = 0; i < per_register(element); ++i) std::ranges::copy(singles[i], slices[i].begin());
}

// Four bits of metadata say which two of a chunk's four units are stored. A unit is a half-word, or for the smaller
// elements a byte; half-words have two rows' metadata in one lane.
unsigned chunk_metadata(const abi::MatrixProduct& product, const Register& metadata, unsigned unit_bits, unsigned row,
                        unsigned chunk) {
  const unsigned chunks = product.k * bits(product.a_element()) / (4 * unit_bits);
  const unsigned first_lane = row % 8 * 4 + product.sparsity_selector * chunks / 4;
  const unsigned lane = first_lane + (unit_bits == 16 ? chunk / 4 : chunk / 8 * 2 + row / 8);
  const unsigned nibble = unit_bits == 16 ? row / 8 * 4 + chunk % 4 : chunk % 8;
  return (metadata[lane % kWarpSize] >> (4 * nibble)) & 15;
}

}  // namespace

void decode(Element element, const Register& source, PerLane<float>* slices) { decode_to(element, source, slices); }

template <class T>
Factor<T> unpack(const abi::Fragment& fragment, Element element, std::span<const Register> registers) {
  Factor<T> factor(fragment);
  auto source = registers.begin();
  fragment.for_each_tile(
      [&](unsigned line, unsigned offset) { decode_to(element, *source++, factor.slices_from(line, offset)); });
  return factor;
}

template <class T>
Factor<T> expand(Factor<T> stored, const abi::MatrixProduct& product, const Register& metadata) {
  const unsigned element_bits = bits(product.a_element());
  const unsigned unit_bits = element_bits >= 16 ? 16 : 8;
  Factor<T> factor(product.shape().a(product.a_element()));
  std::ranges::fill(factor.slices, PerLane<T>{});
  for (unsigned row = 0; row < stored.lines; ++row) {
    for (unsigned k = 0; k < stored.length; ++k) {
      const unsigned bit = k * element_bits;
      const unsigned unit = bit / unit_bits;
      const unsigned place = (chunk_metadata(product, metadata, unit_bits, row, unit / 2) >> (unit % 2 * 2)) & 3;
      factor.at(row, ((unit / 2 * 4 + place) * unit_bits + bit % unit_bits) / element_bits) = stored.at(row, k);
    }
  }
  return factor;
}

template Factor<float> unpack(const abi::Fragment&, Element, std::span<const Register>);
template Factor<double> unpack(const abi::Fragment&, Element, std::span<const Register>);
template Factor<float> expand(Factor<float>, const abi::MatrixProduct&, const Register&);
template Factor<double> expand(Factor<double>, const abi::MatrixProduct&, const Register&);

}  // namespace gridlock::services
