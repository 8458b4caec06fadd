// The matrices of a product, taken out of the registers of a warp.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "abi/matrix.h"
#include "support/lanes.h"

namespace gridlock::services {

using Register = PerLane<uint64_t>;

// T is float, which holds every element but a double, and the sums of the integer products, exactly; or double.
template <class T>
struct DenseMatrix {
  DenseMatrix(unsigned row_count, unsigned column_count)
      : rows(row_count), columns(column_count), elements(size_t{rows} * columns) {}

  T& at(unsigned row, unsigned column) { return elements[row * columns + column]; }
  [[nodiscard]] const T& at(unsigned row, unsigned column) const { return elements[row * columns + column]; }

  unsigned rows;
  unsigned columns;
  boost::container::small_vector<T, 256> elements;
};

// Element number `index` of each lane's register.
PerLane<float> decode(abi::Element element, const Register& source, unsigned index);

template <class T>
DenseMatrix<T> unpack(const abi::Fragment& fragment, abi::Element element, std::span<const Register> registers);

// Puts the zeros back into a sparse A.
template <class T>
DenseMatrix<T> expand(const DenseMatrix<T>& stored, const abi::MatrixProduct& product, const Register& metadata);

// Adds a * b to the singles or integers in `accumulators`.
template <class T>
void accumulate(const abi::MatrixProduct& product, const DenseMatrix<T>& a, const DenseMatrix<T>& b,
                std::span<Register> accumulators);

// Calls `visit(accumulator, row, column)` for each element of C.
void for_each_accumulator(const abi::Shape& shape, std::span<Register> accumulators, auto visit) {
  const abi::Fragment fragment = shape.accumulator();
  for (unsigned i = 0; i < 2 * fragment.tiles(); ++i) {
    const auto [first_line, first_offset] = fragment.origin(i / 2);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const unsigned line = first_line + lane / 4;
      const unsigned offset = first_offset + lane % 4 * 2 + i % 2;
      visit(accumulators[i][lane], fragment.lines_are_columns ? offset : line,
            fragment.lines_are_columns ? line : offset);
    }
  }
}

// A single's bits, with the GPU's NaN.
uint32_t result_bits(float value);

}  // namespace gridlock::services
