// The products of mma, wmma and wgmma. abi/matrix.h describes their operands.
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "services/dense_matrix.h"
#include "services/directed_rounding.h"
#include "services/family.h"

namespace gridlock::services {
namespace {

using abi::Element;
using abi::MatrixProduct;

// Hands out a call's operands in order.
class OperandList {
 public:
  explicit OperandList(abi::WarpCall& call) : rest_(call.values), lane_(first_lane(call.lanes)) {}

  std::span<Register> take(size_t count) { return std::exchange(rest_, rest_.subspan(count)).first(count); }
  const Register& take_one() { return take(1)[0]; }
  uint64_t take_uniform() { return take_one()[lane_]; }
  std::span<Register> take_accumulators(const abi::Shape& shape) { return take(2 * shape.accumulator().tiles()); }

  template <class T>
  DenseMatrix<T> take_matrix(const abi::Fragment& fragment, Element element) {
    return unpack<T>(fragment, element, take(fragment.tiles()));
  }

 private:
  std::span<Register> rest_;
  unsigned lane_;
};

// The scale of block number `block` in each lane.
PerLane<float> decode_scales(const MatrixProduct& product, const Register& scales, unsigned block) {
  if (product.scales_are_e4m3) return decode(Element::kE4m3, scales, block);
  PerLane<float> powers = decode(Element::kU8, scales, block);
  for (float& power : powers) power = power == 255 ? NAN : std::ldexp(1.0F, static_cast<int>(power) - 127);
  return powers;
}

void apply_scales(const MatrixProduct& product, OperandList& operands, DenseMatrix<double>& a, DenseMatrix<double>& b) {
  const Register& scales_of_a = operands.take_one();
  const unsigned pair_of_a = operands.take_uniform() % 2;
  const Register& scales_of_b = operands.take_one();
  const unsigned lane_of_b = operands.take_uniform() % 4;
  const unsigned length = product.k / product.scales_per_line;
  for (unsigned block = 0; block < product.scales_per_line; ++block) {
    const PerLane<float> of_a = decode_scales(product, scales_of_a, block);
    const PerLane<float> of_b = decode_scales(product, scales_of_b, block);
    for (unsigned k = block * length; k < (block + 1) * length; ++k) {
      for (unsigned row = 0; row < a.rows; ++row) a.at(row, k) *= of_a[row % 8 * 4 + pair_of_a * 2 + row / 8];
      for (unsigned column = 0; column < b.columns; ++column) b.at(k, column) *= of_b[column * 4 + lane_of_b];
    }
  }
}

// Doubles are exact: a chain of fused operations in the order of k.
void accumulate_doubles(const MatrixProduct& product, const DenseMatrix<double>& a, const DenseMatrix<double>& b,
                        std::span<Register> accumulators) {
#pragma STDC FENV_ACCESS ON
  const RoundingScope scope(product.rounding);
  for_each_accumulator(product.shape(), accumulators, [&](uint64_t& value, unsigned row, unsigned column) {
    auto sum = std::bit_cast<double>(value);
    for (unsigned k = 0; k < a.columns; ++k) sum = std::fma(a.at(row, k), b.at(k, column), sum);
    value = std::bit_cast<uint64_t>(sum);
  });
}

template <class T>
void multiply_registers(abi::WarpCall& call, const MatrixProduct& product) {
  OperandList operands(call);
  const std::span<Register> accumulators = operands.take_accumulators(product.shape());
  DenseMatrix<T> a = operands.take_matrix<T>(product.a_fragment(), product.a_element());
  DenseMatrix<T> b = operands.take_matrix<T>(product.b_fragment(), product.b_element());
  if (product.is_sparse) a = expand(a, product, operands.take_one());
  if constexpr (std::is_same_v<T, double>) {
    if (product.a_element() == Element::kF64) return accumulate_doubles(product, a, b, accumulators);
    apply_scales(product, operands, a, b);
  }
  accumulate(product, a, b, accumulators);
}

void matrix_product(abi::WarpCall& call) {
  const auto product = std::bit_cast<MatrixProduct>(call.variant);
  const bool needs_doubles = product.a_element() == Element::kF64 || product.scales_per_line != 0;
  (needs_doubles ? multiply_registers<double> : multiply_registers<float>)(call, product);
}

// Where a matrix of wgmma lies in shared memory, in chunks of 16 bytes.
class Descriptor {
 public:
  explicit Descriptor(uint64_t bits)
      : start_(bits & kField),
        leading_offset_((bits >> 16) & kField),
        stride_((bits >> 32) & kField),
        base_offset_((bits >> 49) & 7),
        width_(std::array{1U, 8U, 4U, 2U}[bits >> 62]) {}

  // A line runs along k, or in a transposed matrix across it.
  [[nodiscard]] uint32_t address(unsigned line, unsigned chunk, bool is_transposed) const {
    const bool swaps_offsets = is_transposed && width_ == 1;
    const unsigned line_step = swaps_offsets ? leading_offset_ : stride_;
    const unsigned chunk_step = swaps_offsets ? stride_ : leading_offset_;
    const unsigned plain =
        start_ + line / 8 * line_step + line % 8 * width_ + chunk / width_ * chunk_step + chunk % width_;
    return 16 * (plain ^ ((plain / 8 - base_offset_) & (width_ - 1)));
  }

 private:
  static constexpr uint64_t kField = 0x3fff;

  unsigned start_;
  unsigned leading_offset_;
  unsigned stride_;
  unsigned base_offset_;
  unsigned width_;  // of the swizzle
};

// Reads `fragment` from shared memory, leaving out the first `skipped` rows of A.
DenseMatrix<float> read_matrix(abi::WarpCall& call, Descriptor descriptor, abi::Fragment fragment, Element element,
                               bool is_transposed, unsigned skipped) {
  if (is_transposed) fragment = {fragment.length, fragment.lines, fragment.run, 8, !fragment.lines_are_columns};
  std::vector<Register> registers(fragment.tiles());
  for (unsigned tile = 0; tile < registers.size(); ++tile) {
    auto [line, offset] = fragment.origin(tile);
    (is_transposed ? offset : line) += skipped;
    for (unsigned i = 0; i < 8; ++i) {
      std::array<uint32_t, 4> words{};
      const uint32_t address = descriptor.address(line + i, offset / (4 * fragment.run), is_transposed);
      call.read(first_lane(call.lanes), {abi::Space::kShared}, address, std::as_writable_bytes(std::span(words)), 16);
      std::ranges::copy(words, &registers[tile][4 * i]);
    }
  }
  return unpack<float>(fragment, element, registers);
}

// Each warp works out its own 16 rows.
void warpgroup_product(abi::WarpCall& call) {
  const auto product = std::bit_cast<MatrixProduct>(call.variant);
  const unsigned first_row = 16 * call.values.back()[first_lane(call.lanes)];
  OperandList operands(call);
  const std::span<Register> accumulators = operands.take_accumulators(product.shape());
  DenseMatrix<float> a = product.a_is_in_memory
                             ? read_matrix(call, Descriptor(operands.take_uniform()), product.a_fragment(),
                                           product.a_element(), product.transposes_a, first_row)
                             : operands.take_matrix<float>(product.a_fragment(), product.a_element());
  const DenseMatrix<float> b = read_matrix(call, Descriptor(operands.take_uniform()), product.b_fragment(),
                                           product.b_element(), product.transposes_b, 0);
  if (product.is_sparse) a = expand(a, product, operands.take_one());
  accumulate(product, a, b, accumulators);
}

// Lanes 0-3 and 16-19 work together, and so on. Their four products are kept one below the other.
void quad_pair_product(abi::WarpCall& call) {
  const auto first_line = [](unsigned lane) { return lane / 4 % 4 * 8 + lane / 16 * 4; };
  const auto factor = [&](size_t first, bool is_across) {
    DenseMatrix<float> lines(kWarpSize, 4);
    for (unsigned i = 0; i < 4; ++i) {
      const PerLane<float> numbers = decode(Element::kF16, call.values[first + i / 2], i % 2);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        lines.at(first_line(lane) + (is_across ? i : lane % 4), is_across ? lane % 4 : i) = numbers[lane];
      }
    }
    return lines;
  };
  const auto for_each_place = [&](bool as_halves, auto visit) {
    for (unsigned i = 0; i < 8; ++i) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const unsigned row = first_line(lane) + (as_halves ? lane % 4 : (lane & 1) + (i & 2));
        visit(call.values[i][lane], row, as_halves ? i : (i & 5) + (lane & 2));
      }
    }
  };
  const DenseMatrix<float> a = factor(8, call.variant & abi::kAByColumns);
  const DenseMatrix<float> b = factor(10, call.variant & abi::kBByRows);
  DenseMatrix<float> c(kWarpSize, 8);
  for_each_place(call.variant & abi::kCAsHalves, [&](uint64_t value, unsigned row, unsigned column) {
    c.at(row, column) = std::bit_cast<float>(static_cast<uint32_t>(value));
  });
  for_each_place(call.variant & abi::kDAsHalves, [&](uint64_t& value, unsigned row, unsigned column) {
    float sum = 0;
    for (unsigned k = 0; k < 4; ++k) sum += a.at(row, k) * b.at(row / 8 * 8 + column, k);
    value = result_bits(c.at(row, column) + sum);
  });
}

constexpr NamedService kServices[] = {
    {"matrix_product", matrix_product},
    {"warpgroup_product", warpgroup_product},
    {"quad_pair_product", quad_pair_product},
};

}  // namespace

Family matrix_product_services() { return kServices; }

}  // namespace gridlock::services
