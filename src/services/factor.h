// A or B of a matrix product, with its elements decoded but still in the lanes that hold them.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "abi/matrix.h"
#include "support/lanes.h"

namespace gridlock::services {

using Register = PerLane<uint64_t>;

// A line is a row of A or a column of B. A slice has one element from each lane: four of each of eight lines.
// T is double, or float, which holds every other element and the sums of the integer products exactly.
template <class T>
struct Factor {
  explicit Factor(const abi::Fragment& fragment)
      : lines(fragment.lines),
        length(fragment.length),
        run(fragment.run),
        slices(lines * length / kWarpSize, boost::container::default_init) {}

  // `line` and `k` are those of a tile's first element.
  PerLane<T>* slices_from(unsigned line, unsigned k) { return &slices[(line / 8 * length + k) / 4]; }
  T& at(unsigned line, unsigned k) {
    return slices[line / 8 * length / 4 + k / (4 * run) * run + k % run][line % 8 * 4 + k / run % 4];
  }

  unsigned lines;
  unsigned length;
  unsigned run;
  boost::container::small_vector<PerLane<T>, 16> slices;
};

// A slice for each element of the register, lowest first.
void decode(abi::Element element, const Register& source, PerLane<float>* slices);

template <class T>
Factor<T> unpack(const abi::Fragment& fragment, abi::Element element, std::span<const Register> registers);

// Puts the zeros back into a sparse A.
template <class T>
Factor<T> expand(Factor<T> stored, const abi::MatrixProduct& product, const Register& metadata);

}  // namespace gridlock::services
