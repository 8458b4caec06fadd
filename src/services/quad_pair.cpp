// Volta's mma.m8n8k4. Lanes 0-3 and 16-19 work together, and so on; their four products are kept one below the other.
#include <array>

#include "services/accumulate.h"
#include "services/family.h"

namespace gridlock::services {
namespace {

template <size_t Length>
using Lines = std::array<std::array<float, Length>, kWarpSize>;

unsigned first_line(unsigned lane) { return lane / 4 % 4 * 8 + lane / 16 * 4; }

// A lane holds a line, or else one element of each of four.
Lines<4> unpack_factor(const Register& low, const Register& high, bool is_across) {
  std::array<PerLane<float>, 4> elements;
  decode(abi::Element::kF16, low, &elements[0]);
  decode(abi::Element::kF16, high, &elements[2]);
  Lines<4> lines;
  for (unsigned i = 0; i < 4; ++i) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      lines[first_line(lane) + (is_across ? i : lane % 4)][is_across ? lane % 4 : i] = elements[i][lane];
    }
  }
  return lines;
}

void for_each_accumulator(abi::WarpCall& call, bool as_halves, auto visit) {
  for (unsigned i = 0; i < 8; ++i) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const unsigned row = first_line(lane) + (as_halves ? lane % 4 : (lane & 1) + (i & 2));
      visit(call.values[i][lane], row, as_halves ? i : (i & 5) + (lane & 2));
    }
  }
}

void multiply(abi::WarpCall& call) {
  const Lines<4> a = unpack_factor(call.values[8], call.values[9], call.variant & abi::kAByColumns);
  const Lines<4> b = unpack_factor(call.values[10], call.values[11], call.variant & abi::kBByRows);
  Lines<8> c;
  for_each_accumulator(call, call.variant & abi::kCAsHalves,
                       [&](uint64_t value, unsigned row, unsigned column) { c[row][column] = as_single(value); });
  for_each_accumulator(call, call.variant & abi::kDAsHalves, [&](uint64_t& value, unsigned row, unsigned column) {
    float sum = 0;
    for (unsigned k = 0; k < 4; ++k) sum += a[row][k] * b[row / 8 * 8 + column][k];
    value = result_bits(c[row][column] + sum);
  });
}

constexpr NamedService kServices[] = {{"quad_pair_product", multiply}};

}  // namespace

Family quad_pair_services() { return kServices; }

}  // namespace gridlock::services
