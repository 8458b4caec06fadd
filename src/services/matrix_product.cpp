// The products of mma, wmma and wgmma. abi/matrix.h describes their operands.
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "services/access.h"
#include "services/accumulate.h"
#include "services/family.h"
#include "support/vectorised.h"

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
  Factor<T> take_matrix(const abi::Fragment& fragment, Element element) {
    return unpack<T>(fragment, element, take(fragment.tiles()));
  }

 private:
  std::span<Register> rest_;
  unsigned lane_;
};

// Each block of a line has a byte of `scales`, in the lane of its four that `lane_in_quad` names.
void apply_scales(const MatrixProduct& product, Factor<double>& factor, const Register& scales, auto lane_in_quad) {
  std::array<PerLane<float>, 4> blocks;
  decode(product.scales_are_e4m3 ? Element::kE4m3 : Element::kU8, scales, blocks.data());
  for (unsigned line = 0; line < factor.lines; ++line) {
    for (unsigned k = 0; k < factor.length; ++k) {
      const float scale = blocks[k * product.scales_per_line / factor.length][line % 8 * 4 + lane_in_quad(line) % 4];
      factor.at(line, k) *= product.scales_are_e4m3 ? scale : (scale == 255 ? NAN : std::exp2(scale - 127.0));
    }
  }
}

void apply_scales(const MatrixProduct& product, OperandList& operands, Factor<double>& a, Factor<double>& b) {
  const Register& scales_of_a = operands.take_one();
  apply_scales(product, a, scales_of_a, [pair = operands.take_uniform()](unsigned row) { return 2 * pair + row / 8; });
  const Register& scales_of_b = operands.take_one();
  apply_scales(product, b, scales_of_b, [lane = operands.take_uniform()](unsigned) { return lane; });
}

template <class T>
void multiply_registers(abi::WarpCall& call, const MatrixProduct& product) {
  OperandList operands(call);
  const std::span<Register> accumulators = operands.take_accumulators(product.shape());
  Factor<T> a = operands.take_matrix<T>(product.a_fragment(), product.a_element());
  Factor<T> b = operands.take_matrix<T>(product.b_fragment(), product.b_element());
  if (product.is_sparse) a = expand(std::move(a), product, operands.take_one());
  if constexpr (std::is_same_v<T, double>) {
    if (product.scales_per_line != 0) apply_scales(product, operands, a, b);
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
    const unsigned plain = start_ + line / 8 * line_step + line % 8 * width_ +
                           (chunk >> std::countr_zero(width_)) * chunk_step + (chunk & (width_ - 1));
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

using Chunks = std::array<std::array<uint16_t, 8>, 8>;

template <size_t... Index>
[[gnu::always_inline]] inline Chunks transposed(const Chunks& chunks, std::index_sequence<Index...> /*elements*/) {
  using Vector [[gnu::vector_size(sizeof(Chunks))]] = uint16_t;
  const auto all = __builtin_bit_cast(Vector, chunks);
  return __builtin_bit_cast(Chunks, __builtin_shufflevector(all, all, (Index % 8 * 8 + Index / 8)...));
}

GRIDLOCK_VECTORISED void fill_register(Chunks chunks, bool is_transposed, Register& tile) {
  if (is_transposed) chunks = transposed(chunks, std::make_index_sequence<64>());
  const auto words = __builtin_bit_cast(PerLane<uint32_t>, chunks);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) tile[lane] = words[lane];
}

// A tile's register, from the eight chunks in which it lies.
Register read_tile(const Reader& shared, unsigned lane, Descriptor descriptor, unsigned line, unsigned chunk,
                   bool is_transposed) {
  Chunks chunks;
  for (unsigned i = 0; i < 8; ++i)
    shared.read(lane, descriptor.address(line + i, chunk, is_transposed), std::as_writable_bytes(std::span(chunks[i])),
                16);
  Register tile;
  fill_register(chunks, is_transposed, tile);
  return tile;
}

// Only elements of 16 bits can be transposed.
Factor<float> read_matrix(abi::WarpCall& call, Descriptor descriptor, const abi::Fragment& fragment, Element element,
                          bool is_transposed, unsigned first_line) {
  const Reader shared(call, abi::Space::kShared, 0);
  const unsigned lane = first_lane(call.lanes);
  Factor<float> factor(fragment);
  fragment.for_each_tile([&](unsigned line, unsigned k) {
    const Register tile = is_transposed
                              ? read_tile(shared, lane, descriptor, k, (first_line + line) / 8, true)
                              : read_tile(shared, lane, descriptor, first_line + line, k / (4 * fragment.run), false);
    decode(element, tile, factor.slices_from(line, k));
  });
  return factor;
}

// Each warp works out its own 16 rows.
void warpgroup_product(abi::WarpCall& call) {
  const auto product = std::bit_cast<MatrixProduct>(call.variant);
  OperandList operands(call);
  const std::span<Register> accumulators = operands.take_accumulators(product.shape());
  const unsigned first_row = product.m * operands.take_uniform();
  Factor<float> a = product.a_is_in_memory
                        ? read_matrix(call, Descriptor(operands.take_uniform()), product.a_fragment(),
                                      product.a_element(), product.transposes_a, first_row)
                        : operands.take_matrix<float>(product.a_fragment(), product.a_element());
  Factor<float> b = read_matrix(call, Descriptor(operands.take_uniform()), product.b_fragment(), product.b_element(),
                                product.transposes_b, 0);
  if (product.is_sparse) a = expand(std::move(a), product, operands.take_one());
  accumulate(product, a, b, accumulators);
}

constexpr NamedService kServices[] = {
    {"matrix_product", matrix_product},
    {"warpgroup_product", warpgroup_product},
};

}  // namespace

Family matrix_product_services() { return kServices; }

}  // namespace gridlock::services
