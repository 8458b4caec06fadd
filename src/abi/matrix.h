// How a warp's registers hold a matrix, and what the matrix instructions ask of their services.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gridlock::abi {

enum class Element : uint8_t {
  kB1,
  kU4,
  kS4,
  kE2m1,
  kU8,
  kS8,
  kE2m1InByte,
  kE2m3,
  kE3m2,
  kE4m3,
  kE5m2,
  kF16,
  kBf16,
  kTf32,
  kF64,
};

// With its padding.
constexpr unsigned bits(Element element) {
  if (element == Element::kB1) return 1;
  if (element <= Element::kE2m1) return 4;
  if (element <= Element::kE5m2) return 8;
  if (element <= Element::kBf16) return 16;
  return element == Element::kTf32 ? 32 : 64;
}

constexpr bool is_integer(Element element) { return element <= Element::kS8 && element != Element::kE2m1; }
constexpr unsigned per_register(Element element) { return std::max(1U, 32 / bits(element)); }

// A matrix has `lines` lines of `length` elements, and is cut into tiles of 8 lines. Each four lanes share a line of a
// tile, and a lane holds `run` neighbouring elements of it. A lane's registers go from tile to tile: first down a panel
// of lines, then along that panel, then to the next.
struct Fragment {
  unsigned lines = 0;
  unsigned length = 0;
  unsigned run = 0;
  unsigned panel = 8;
  bool lines_are_columns = false;

  [[nodiscard]] constexpr unsigned tiles() const { return lines * length / (32 * run); }

  // Calls `visit(line, offset)` with the first element of each tile, in the order of the registers.
  [[gnu::always_inline]] constexpr void for_each_tile(auto visit) const {
    for (unsigned first = 0; first < lines; first += panel) {
      for (unsigned offset = 0; offset < length; offset += 4 * run) {
        for (unsigned line = first; line < first + panel; line += 8) visit(line, offset);
      }
    }
  }
};

// D = A * B + C, where A is m by k and B is k by n. The hardware treats m8n32 as m32n8 with everything transposed.
struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  [[nodiscard]] constexpr bool is_transposed() const { return m == 8 && n > 8; }
  [[nodiscard]] constexpr Fragment a(Element element) const { return {m, k, per_register(element), std::min(m, 16U)}; }
  [[nodiscard]] constexpr Fragment b(Element element) const {
    return {n, k, per_register(element), is_transposed() ? 16U : 8U, true};
  }
  [[nodiscard]] constexpr Fragment accumulator() const {
    return is_transposed() ? Fragment{n, m, 2, 16, true} : Fragment{m, n, 2, std::min(m, 16U)};
  }
};

// The variant of the services "matrix_product" and "warpgroup_product". Their operands are, in order:
//   - C, one element to a value, as a single, a 32-bit integer or a double. D takes its place.
//   - For "warpgroup_product", the warp's number within its warpgroup.
//   - The registers of A and then of B, or for each that lies in shared memory, its descriptor.
//   - If A is sparse, the metadata.
//   - With block scaling, the scales of A and of B, each shifted down to its first byte and followed by a thread-id.
struct MatrixProduct {
  uint64_t m : 6 = 0;
  uint64_t n : 9 = 0;
  uint64_t k : 9 = 0;
  uint64_t a : 4 = 0;  // Element
  uint64_t b : 4 = 0;
  uint64_t rounding : 2 = 0;  // of doubles
  uint64_t saturates : 1 = 0;
  uint64_t counts_differences : 1 = 0;  // .xor.popc
  uint64_t negates : 1 = 0;
  uint64_t is_sparse : 1 = 0;
  uint64_t sparsity_selector : 2 = 0;
  uint64_t scales_per_line : 3 = 0;
  uint64_t scales_are_e4m3 : 1 = 0;
  uint64_t a_is_in_memory : 1 = 0;
  uint64_t transposes_a : 1 = 0;
  uint64_t transposes_b : 1 = 0;
  uint64_t unused : 17 = 0;

  [[nodiscard]] constexpr Shape shape() const {
    return {static_cast<unsigned>(m), static_cast<unsigned>(n), static_cast<unsigned>(k)};
  }
  [[nodiscard]] constexpr Element a_element() const { return static_cast<Element>(a); }
  [[nodiscard]] constexpr Element b_element() const { return static_cast<Element>(b); }
  // A sparse matrix stores half of each line.
  [[nodiscard]] constexpr Fragment a_fragment() const {
    return Shape{shape().m, shape().n, shape().k >> is_sparse}.a(a_element());
  }
  [[nodiscard]] constexpr Fragment b_fragment() const { return shape().b(b_element()); }
};
static_assert(sizeof(MatrixProduct) == sizeof(uint64_t));

// The variant of "quad_pair_product", which is Volta's mma.m8n8k4: four products at once, each by eight lanes. Its
// operands are the eight elements of C as singles, two registers of A and two of B.
enum QuadPairLayout : uint8_t { kAByColumns = 1, kBByRows = 2, kCAsHalves = 4, kDAsHalves = 8 };

}  // namespace gridlock::abi
