#pragma once

#include <span>

#include "analysis/ranges.h"
#include "ir/ir.h"

namespace gridlock::analysis {

// How a value differs between the lanes of a warp.
//
// Unless it is varying, the lanes form groups, and a lane's value is that of its group's first lane, the base, plus a
// constant offset. Code then computes only the bases, with the same operations, on scalars.
struct Shape {
  enum class Kind : uint8_t {
    kUnknown,  // not reached yet
    kAffine,
    kAffineUnlessWrapped,  // holds if no index wrapped before it was widened, which each access checks
    kVarying,
  };
  static constexpr unsigned kSmallestGroup = 8;

  Kind kind = Kind::kUnknown;
  uint8_t group = kWarpSize;
  uint8_t depth = 0;       // of kAffineUnlessWrapped: the operations to repeat at each use
  uint8_t known_bits = 0;  // every base ends in this many bits of `residue`
  uint64_t residue = 0;
  PerLane<int64_t> offsets{};

  static Shape varying() { return {.kind = Kind::kVarying}; }
  static Shape uniform(unsigned group = kWarpSize) {
    return {.kind = Kind::kAffine, .group = static_cast<uint8_t>(group)};
  }

  [[nodiscard]] bool is_affine() const { return kind == Kind::kAffine; }
  [[nodiscard]] bool has_offsets() const { return offsets != PerLane<int64_t>{}; }
  [[nodiscard]] bool is_uniform() const { return is_affine() && group == kWarpSize && !has_offsets(); }
  [[nodiscard]] unsigned groups() const { return kWarpSize / group; }

  bool operator==(const Shape&) const = default;
};

// A shape that describes both.
Shape join(const Shape& a, const Shape& b, ir::Type type);

// The shape of any function of these operands alone: the same within each group in which they all are.
Shape function_of(std::span<const Shape* const> operands);

// The result of a pure instruction, given the shapes and ranges of all values.
Shape pure_shape(const ir::Kernel& kernel, const ir::Instruction& instruction, std::span<const Shape> shapes,
                 std::span<const Range> ranges);

// The number of low bits that are zero in every lane.
unsigned alignment_bits(const Shape& shape);

}  // namespace gridlock::analysis
