// The product is worked out in the layout of the accumulators, a tile of 8 by 8 at a time, on vectors of 32 lanes.
#include "services/accumulate.h"

#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "services/directed_rounding.h"
#include "support/vectorised.h"

namespace gridlock::services {
namespace {

using abi::Element;
using abi::MatrixProduct;

template <class T>
using Lanes [[gnu::vector_size(kWarpSize * sizeof(T))]] = T;

// A lane's two sums are in row lane / 4, and in columns 2 * (lane % 4) and the next.
template <class T>
struct Tile {
  Lanes<T> sums[2];

  template <unsigned Step, size_t... Lane>
  [[gnu::always_inline]] void add_term(const Lanes<T>& rows, const Lanes<T>& columns, std::index_sequence<Lane...>) {
    const Lanes<T> left = __builtin_shufflevector(rows, rows, (Lane / 4 * 4 + Step)...);
    const Lanes<T> even = __builtin_shufflevector(columns, columns, (Lane % 4 * 8 + Step)...);
    const Lanes<T> odd = __builtin_shufflevector(columns, columns, (Lane % 4 * 8 + 4 + Step)...);
    sums[0] = __builtin_elementwise_fma(left, even, sums[0]);
    sums[1] = __builtin_elementwise_fma(left, odd, sums[1]);
  }

  [[gnu::always_inline]] void add_slices(const PerLane<T>& row_slice, const PerLane<T>& column_slice) {
    constexpr auto kLanes = std::make_index_sequence<kWarpSize>();
    Lanes<T> rows;
    Lanes<T> columns;
    std::memcpy(&rows, &row_slice, sizeof rows);
    std::memcpy(&columns, &column_slice, sizeof columns);
    add_term<0>(rows, columns, kLanes);
    add_term<1>(rows, columns, kLanes);
    add_term<2>(rows, columns, kLanes);
    add_term<3>(rows, columns, kLanes);
  }

  [[gnu::always_inline]] void add(const PerLane<T>* rows, const PerLane<T>* columns, unsigned slices) {
    for (unsigned i = 0; i < slices; ++i) add_slices(rows[i], columns[i]);
  }

  [[gnu::always_inline]] void finish(const MatrixProduct& product, unsigned index, Register& accumulator) const {
    using Limits = std::numeric_limits<int32_t>;
    PerLane<T> sum;
    std::memcpy(&sum, &sums[index], sizeof sum);
    if (!abi::is_integer(product.a_element())) {
      const T sign = product.negates ? -1 : 1;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {  // adding 0, as a tensor core never gives -0
        accumulator[lane] = result_bits(as_single(accumulator[lane]) + (sign * sum[lane] + 0));
      }
      return;
    }
    const bool saturates = product.saturates;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const int64_t total = int64_t{static_cast<int32_t>(accumulator[lane])} + static_cast<int32_t>(sum[lane]);
      accumulator[lane] =
          static_cast<uint32_t>(saturates ? std::clamp<int64_t>(total, Limits::min(), Limits::max()) : total);
    }
  }
};

GRIDLOCK_VECTORISED void add_to_tile(const MatrixProduct& product, const PerLane<float>* rows,
                                     const PerLane<float>* columns, Register* accumulators) {
  Tile<float> tile{};
  tile.add(rows, columns, product.k / 4);
  for (const unsigned index : {0, 1}) tile.finish(product, index, accumulators[index]);
}

// A product of .f64 is exact: a chain of fused operations that starts from C and goes in the order of k.
GRIDLOCK_VECTORISED void add_to_tile(const MatrixProduct& product, const PerLane<double>* rows,
                                     const PerLane<double>* columns, Register* accumulators) {
  const bool is_exact = product.a_element() == Element::kF64;
  Tile<double> tile{};
  if (is_exact) std::memcpy(tile.sums, accumulators, sizeof tile.sums);
  tile.add(rows, columns, product.k / 4);
  if (is_exact) {
    std::memcpy(accumulators, tile.sums, sizeof tile.sums);
  } else {
    for (const unsigned index : {0, 1}) tile.finish(product, index, accumulators[index]);
  }
}

template <class T>
void add_product(const MatrixProduct& product, Factor<T>& a, Factor<T>& b, std::span<Register> accumulators) {
  Factor<T>& rows = product.shape().is_transposed() ? b : a;
  Factor<T>& columns = product.shape().is_transposed() ? a : b;
  Register* next = accumulators.data();
  product.shape().accumulator().for_each_tile([&](unsigned row, unsigned column) {
    add_to_tile(product, rows.slices_from(row, 0), columns.slices_from(column, 0), next);
    next += 2;
  });
}

void invert_bits(Factor<float>& factor) {
  for (PerLane<float>& slice : factor.slices) {
    for (float& bit : slice) bit = 1 - bit;
  }
}

}  // namespace

void accumulate(const MatrixProduct& product, Factor<float>& a, Factor<float>& b, std::span<Register> accumulators) {
  if (product.counts_differences) {  // a ^ b is (a & ~b) + (~a & b)
    invert_bits(b);
    add_product(product, a, b, accumulators);
    invert_bits(a);
    invert_bits(b);
  }
  add_product(product, a, b, accumulators);
}

void accumulate(const MatrixProduct& product, Factor<double>& a, Factor<double>& b, std::span<Register> accumulators) {
  std::optional<RoundingScope> directed;
  if (product.rounding != 0) directed.emplace(product.rounding);
  add_product(product, a, b, accumulators);
}

}  // namespace gridlock::services
