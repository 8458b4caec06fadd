#include "services/dense_matrix.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/float_format.h"

namespace gridlock::services {
namespace {

using abi::Element;

// Written without branches, so that the loop over the lanes is vectorised.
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

template <float (*Decode)(uint32_t)>
PerLane<float> decode_lanes(const Register& source, unsigned shift) {
  PerLane<float> numbers;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    numbers[lane] = Decode(static_cast<uint32_t>(source[lane]) >> shift);
  return numbers;
}

template <class T>
PerLane<T> decode_as(Element element, const Register& source, unsigned index) {
  if constexpr (std::is_same_v<T, float>) {
    return decode(element, source, index);
  } else {
    if (element == Element::kF64) return std::bit_cast<PerLane<double>>(source);
    PerLane<double> numbers;
    std::ranges::copy(decode(element, source, index), numbers.begin());
    return numbers;
  }
}

// Small enough for the sums to stay in registers.
template <class T>
void multiply_block(const DenseMatrix<T>& a, const DenseMatrix<T>& b, unsigned row, unsigned column,
                    DenseMatrix<T>& into) {
  using Eight [[gnu::vector_size(8 * sizeof(T))]] = T;
  Eight sums[4] = {};
  for (unsigned k = 0; k < a.columns; ++k) {
    Eight right;
    std::memcpy(&right, &b.at(k, column), sizeof right);
    for (unsigned i = 0; i < 4; ++i) sums[i] += a.at(row + i, k) * right;
  }
  for (unsigned i = 0; i < 4; ++i) std::memcpy(&into.at(row + i, column), &sums[i], sizeof(Eight));
}

template <class T>
DenseMatrix<T> multiply(const DenseMatrix<T>& a, const DenseMatrix<T>& b) {
  DenseMatrix<T> result(a.rows, b.columns);
  for (unsigned column = 0; column < result.columns; column += 8) {
    for (unsigned row = 0; row < result.rows; row += 4) multiply_block(a, b, row, column, result);
  }
  return result;
}

// A bit that is set in just one of the two is in one of the counts, and a bit that is set in both is in both.
template <class T>
T count_differences(const DenseMatrix<T>& a, const DenseMatrix<T>& b, unsigned row, unsigned column, T set_in_both) {
  T set = 0;
  for (unsigned k = 0; k < a.columns; ++k) set += a.at(row, k) + b.at(k, column);
  return set - 2 * set_in_both;
}

bool is_integer(Element element) { return element <= Element::kS8 && element != Element::kE2m1; }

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

PerLane<float> decode(Element element, const Register& source, unsigned index) {
  const unsigned shift = index * bits(element);
  switch (element) {
    case Element::kB1:
      return decode_lanes<decode_unsigned<1>>(source, shift);
    case Element::kU4:
      return decode_lanes<decode_unsigned<4>>(source, shift);
    case Element::kS4:
      return decode_lanes<decode_signed<4>>(source, shift);
    case Element::kU8:
      return decode_lanes<decode_unsigned<8>>(source, shift);
    case Element::kS8:
      return decode_lanes<decode_signed<8>>(source, shift);
    case Element::kE2m1:
      return decode_lanes<decode_float<kE2m1>>(source, shift);
    case Element::kE2m1InByte:
      return decode_lanes<decode_float<kE2m1>>(source, shift + 2);
    case Element::kE2m3:
      return decode_lanes<decode_float<kE2m3>>(source, shift);
    case Element::kE3m2:
      return decode_lanes<decode_float<kE3m2>>(source, shift);
    case Element::kE4m3:
      return decode_lanes<decode_float<kE4m3>>(source, shift);
    case Element::kE5m2:
      return decode_lanes<decode_float<kE5m2>>(source, shift);
    case Element::kF16:
      return decode_lanes<decode_float<kHalf>>(source, shift);
    case Element::kBf16:
      return decode_lanes<decode_bfloat>(source, shift);
    default:
      return decode_lanes<decode_tensor_float>(source, shift);
  }
}

template <class T>
DenseMatrix<T> unpack(const abi::Fragment& fragment, Element element, std::span<const Register> registers) {
  const bool flipped = fragment.lines_are_columns;
  DenseMatrix<T> matrix(flipped ? fragment.length : fragment.lines, flipped ? fragment.lines : fragment.length);
  const size_t line_step = flipped ? 1 : matrix.columns;
  const size_t offset_step = flipped ? matrix.columns : 1;
  const size_t run_step = fragment.run * offset_step;
  for (unsigned tile = 0; tile < fragment.tiles(); ++tile) {
    const auto [line, offset] = fragment.origin(tile);
    for (unsigned index = 0; index < fragment.run; ++index) {
      const PerLane<T> numbers = decode_as<T>(element, registers[tile], index);
      T* first = &matrix.elements[line * line_step + (offset + index) * offset_step];
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        first[lane / 4 * line_step + lane % 4 * run_step] = numbers[lane];
    }
  }
  return matrix;
}

template <class T>
DenseMatrix<T> expand(const DenseMatrix<T>& stored, const abi::MatrixProduct& product, const Register& metadata) {
  const unsigned element_bits = bits(product.a_element());
  const unsigned unit_bits = element_bits >= 16 ? 16 : 8;
  DenseMatrix<T> matrix(stored.rows, 2 * stored.columns);
  for (unsigned row = 0; row < stored.rows; ++row) {
    for (unsigned column = 0; column < stored.columns; ++column) {
      const unsigned bit = column * element_bits;
      const unsigned unit = bit / unit_bits;
      const unsigned place = (chunk_metadata(product, metadata, unit_bits, row, unit / 2) >> (unit % 2 * 2)) & 3;
      matrix.at(row, ((unit / 2 * 4 + place) * unit_bits + bit % unit_bits) / element_bits) = stored.at(row, column);
    }
  }
  return matrix;
}

template <class T>
void accumulate(const abi::MatrixProduct& product, const DenseMatrix<T>& a, const DenseMatrix<T>& b,
                std::span<Register> accumulators) {
  const DenseMatrix<T> sums = multiply(a, b);
  if (!is_integer(product.a_element())) {
    const T sign = product.negates ? -1 : 1;
    for_each_accumulator(product.shape(), accumulators, [&](uint64_t& value, unsigned row, unsigned column) {
      const T sum = sign * sums.at(row, column) + 0;  // a tensor core never gives -0
      value = result_bits(std::bit_cast<float>(static_cast<uint32_t>(value)) + sum);
    });
    return;
  }
  for_each_accumulator(product.shape(), accumulators, [&](uint64_t& value, unsigned row, unsigned column) {
    using Limits = std::numeric_limits<int32_t>;
    const T sum = sums.at(row, column);
    const auto addend =
        static_cast<int64_t>(product.counts_differences ? count_differences(a, b, row, column, sum) : sum);
    const int64_t total = static_cast<int32_t>(value) + addend;
    value = static_cast<uint32_t>(product.saturates ? std::clamp<int64_t>(total, Limits::min(), Limits::max()) : total);
  });
}

uint32_t result_bits(float value) {
  return std::isnan(value) ? kSingle.canonical_nan() : std::bit_cast<uint32_t>(value);
}

template DenseMatrix<float> unpack(const abi::Fragment&, Element, std::span<const Register>);
template DenseMatrix<double> unpack(const abi::Fragment&, Element, std::span<const Register>);
template DenseMatrix<float> expand(const DenseMatrix<float>&, const abi::MatrixProduct&, const Register&);
template DenseMatrix<double> expand(const DenseMatrix<double>&, const abi::MatrixProduct&, const Register&);
template void accumulate(const abi::MatrixProduct&, const DenseMatrix<float>&, const DenseMatrix<float>&,
                         std::span<Register>);
template void accumulate(const abi::MatrixProduct&, const DenseMatrix<double>&, const DenseMatrix<double>&,
                         std::span<Register>);

}  // namespace gridlock::services
