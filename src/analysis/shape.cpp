#include "analysis/shape.h"

#include <algorithm>

#include "ir/fold.h"
#include "support/numbers.h"

namespace gridlock::analysis {
namespace {

using namespace ir;
using Kind = Shape::Kind;

constexpr unsigned kDeepestWrapCheck = 24;

void know(Shape& shape, unsigned known_bits, uint64_t residue, unsigned width) {
  shape.known_bits = std::min(known_bits, width);
  shape.residue = residue & low_bits(shape.known_bits);
}

unsigned trailing_zeros(uint64_t value) { return std::countr_zero(value); }

// The same value, described with smaller groups.
Shape regroup(Shape shape, unsigned group, unsigned width) {
  if (shape.group == group) return shape;
  shape.group = group;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    const uint64_t base = shape.offsets[first];
    know(shape, std::min<unsigned>(shape.known_bits, trailing_zeros(base)), shape.residue, width);
    for (unsigned lane = first; lane < first + group; ++lane) {
      shape.offsets[lane] = sign_extend(shape.offsets[lane] - base, width);
    }
  }
  return shape;
}

// One pure instruction, with its operands brought to a common group size of at most `group`.
class Transfer {
 public:
  Transfer(const Kernel& kernel, const Instruction& instruction, std::span<const Shape> shapes,
           std::span<const Range> ranges, unsigned group)
      : op_(instruction.op),
        type_(kernel.types[instruction.results[0]]),
        operand_type_(kernel.types[instruction.operands.back()]),
        width_(bits(type_)),
        operand_width_(bits(operand_type_)),
        range_(ranges[instruction.operands[0]]) {
    bool natural = true;
    for (const ValueId operand : instruction.operands) {
      given_.push_back(&shapes[operand]);
      group = std::min<unsigned>(group, shapes[operand].group);
      natural &= ranges[operand].high <= low_bits(operand_width_ - 1);
    }
    if (natural) op_ = unsigned_twin(op_);
    for (const Shape* shape : given_) operands_.push_back(regroup(*shape, group, operand_width_));
  }

  [[nodiscard]] Shape result() const {
    if (std::ranges::any_of(operands_, [](const Shape& shape) { return shape.kind == Kind::kVarying; })) {
      return Shape::varying();
    }
    if (std::ranges::all_of(operands_, &Shape::is_affine)) {
      if (const auto shape = evaluate_known()) return *shape;
      if (const auto shape = evaluate_low_bits()) return *shape;
      if (op_ == Op::kSelect && operands_[0].is_uniform()) return join(operands_[1], operands_[2], type_);
      if (op_ == Op::kZeroExtend || op_ == Op::kSignExtend || op_ == Op::kToGeneric) return extend();
      if (op_ == Op::kTruncate) return scale(operands_[0], 1);
    }
    if (const auto shape = linear()) return shape->depth > kDeepestWrapCheck ? Shape::varying() : *shape;
    Shape shape = function_of({given_.data(), given_.size()});
    if (op_ == Op::kMultiply && shape.is_affine()) {
      know(shape, alignment_bits(operands_[0]) + alignment_bits(operands_[1]), 0, width_);
    }
    return shape;
  }

 private:
  [[nodiscard]] std::optional<uint64_t> constant(size_t index) const {
    const Shape& shape = operands_[index];
    if (!shape.is_affine() || shape.known_bits < operand_width_ || shape.has_offsets()) return std::nullopt;
    return shape.residue;
  }

  // A shape from the result in each lane, of which `known_bits` are the true ones.
  [[nodiscard]] Shape from_lanes(const PerLane<uint64_t>& values, unsigned known_bits) const {
    Shape shape = Shape::uniform(operands_[0].group);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      shape.offsets[lane] = sign_extend(values[lane] - values[lane - lane % shape.group], width_);
    }
    know(shape, known_bits, values[0], width_);
    return shape;
  }

  // Applies `op` to the low `count` bits of each operand, in each lane.
  [[nodiscard]] std::optional<PerLane<uint64_t>> fold_lanes(Op op, std::array<unsigned, 3> counts) const {
    PerLane<uint64_t> results;
    std::array<uint64_t, 3> values{};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (size_t index = 0; index < operands_.size(); ++index) {
        values[index] = (operands_[index].residue + operands_[index].offsets[lane]) & low_bits(counts[index]);
      }
      const auto result = fold(op, type_, operand_type_, {values.data(), operands_.size()});
      if (!result) return std::nullopt;
      results[lane] = *result;
    }
    return results;
  }

  [[nodiscard]] std::optional<Shape> evaluate_known() const {
    if (std::ranges::any_of(operands_, [&](const Shape& shape) { return shape.known_bits < operand_width_; }))
      return {};
    const auto values = fold_lanes(op_, {operand_width_, operand_width_, operand_width_});
    return values ? std::optional(from_lanes(*values, width_)) : std::nullopt;
  }

  // Do all lanes of a group agree above their low `count` bits, which are known?
  static bool stays_within(const Shape& shape, unsigned count) {
    const uint64_t low = shape.residue & low_bits(count);
    return std::ranges::all_of(shape.offsets, [&](uint64_t offset) { return low + offset <= low_bits(count); });
  }

  // Where lanes differ only in known low bits, such as in `tid & 31`, `tid >> 5` or `tid < 64`.
  [[nodiscard]] std::optional<Shape> evaluate_low_bits() const {
    if (operands_.size() != 2) return std::nullopt;
    const auto right = constant(1);
    const bool divides = op_ == Op::kDivideUnsigned || op_ == Op::kRemainderUnsigned;
    unsigned count = std::min(operands_[0].known_bits, operands_[1].known_bits);
    if (divides) count = std::min(count, trailing_zeros(right.value_or(1)));
    const bool only_low = op_ == Op::kAnd && right && *right <= low_bits(count);
    if (!only_low && !(stays_within(operands_[0], count) && stays_within(operands_[1], count))) return std::nullopt;

    switch (op_) {
      case Op::kAnd:
        return from_lanes(*fold_lanes(op_, {count, count}), count + (right ? trailing_zeros(*right >> count) : 0));
      case Op::kOr:
      case Op::kXor:
      case Op::kEqual:
      case Op::kNotEqual:
      case Op::kLessUnsigned:
        return from_lanes(*fold_lanes(op_, {count, count}), type_ == Type::kPredicate ? 0 : count);
      case Op::kLessSigned:
        return from_lanes(*fold_lanes(Op::kLessUnsigned, {count, count}), 0);
      case Op::kShiftRightSigned:
      case Op::kShiftRightUnsigned:
        if (!right) return std::nullopt;
        return from_lanes(*fold_lanes(Op::kShiftRightUnsigned, {count, width_}),
                          count - std::min<uint64_t>(count, *right));
      case Op::kDivideUnsigned:
      case Op::kRemainderUnsigned:
        if (right.value_or(0) == 0) return std::nullopt;
        return from_lanes(*fold_lanes(op_, {count, width_}), op_ == Op::kRemainderUnsigned ? count : 0);
      default:
        return std::nullopt;
    }
  }

  [[nodiscard]] Shape extend() const {
    Shape shape = operands_[0];
    const bool cannot_wrap = range_.high <= low_bits(operand_width_ - 1) ||
                             stays_within(shape, std::min<unsigned>(shape.known_bits, operand_width_ - 1));
    // A generic address is exact in its low half, and nothing valid lies where the offset changes sign.
    if (cannot_wrap || op_ == Op::kToGeneric) return shape;
    if (Shape grouped = function_of({given_.data(), 1}); grouped.is_affine()) return grouped;
    if (type_ != Type::k64) return Shape::varying();
    shape.kind = Kind::kAffineUnlessWrapped;
    shape.depth = 1;
    return shape;
  }

  [[nodiscard]] Shape scale(Shape shape, uint64_t factor) const {
    for (int64_t& offset : shape.offsets) offset = sign_extend(offset * factor, width_);
    know(shape, shape.known_bits + trailing_zeros(factor), shape.residue * factor, width_);
    if (!shape.is_affine()) ++shape.depth;
    return shape;
  }

  [[nodiscard]] Shape add(Shape sum, const Shape& other) const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      sum.offsets[lane] = sign_extend(static_cast<uint64_t>(sum.offsets[lane]) + other.offsets[lane], width_);
    }
    know(sum, std::min(sum.known_bits, other.known_bits), sum.residue + other.residue, width_);
    sum.kind = std::max(sum.kind, other.kind);
    if (!sum.is_affine()) sum.depth += other.depth + 1;
    return sum;
  }

  [[nodiscard]] std::optional<Shape> linear() const {
    if (op_ == Op::kAdd) return add(operands_[0], operands_[1]);
    if (op_ == Op::kSubtract) return add(operands_[0], scale(operands_[1], -1));
    if (op_ != Op::kMultiply && op_ != Op::kShiftLeft) return std::nullopt;
    const auto right = constant(1);
    if (!right) return std::nullopt;
    return scale(operands_[0], op_ == Op::kMultiply ? *right : *right < width_ ? uint64_t{1} << *right : 0);
  }

  Op op_;
  Type type_;
  Type operand_type_;
  unsigned width_;
  unsigned operand_width_;
  Range range_;  // of the first operand
  boost::container::small_vector<const Shape*, 3> given_;
  boost::container::small_vector<Shape, 3> operands_;
};

Shape leaf_shape(const Instruction& leaf) {
  Shape shape = Shape::uniform();
  if (leaf.op == Op::kSpecial && static_cast<Special>(leaf.immediate) == Special::kLane) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) shape.offsets[lane] = lane;
    shape.known_bits = 32;
  }
  return shape;
}

}  // namespace

Shape join(const Shape& a, const Shape& b, Type type) {
  if (a.kind == Kind::kUnknown && (b.is_affine() || b.kind == Kind::kUnknown)) return b;
  if (b.kind == Kind::kUnknown && a.is_affine()) return a;
  if (!a.is_affine() || !b.is_affine()) return Shape::varying();
  for (unsigned group = std::min(a.group, b.group); group >= Shape::kSmallestGroup; group /= 2) {
    Shape shape = regroup(a, group, bits(type));
    const Shape other = regroup(b, group, bits(type));
    if (shape.offsets != other.offsets) continue;
    const unsigned same_bits = trailing_zeros(shape.residue ^ other.residue);
    know(shape, std::min<unsigned>({shape.known_bits, other.known_bits, same_bits}), shape.residue, bits(type));
    return shape;
  }
  return Shape::varying();
}

Shape function_of(std::span<const Shape* const> operands) {
  for (unsigned group = kWarpSize; group >= Shape::kSmallestGroup; group /= 2) {
    const auto is_flat = [&](const Shape* shape) {
      return shape->is_affine() && shape->group >= group && !regroup(*shape, group, 64).has_offsets();
    };
    if (std::ranges::all_of(operands, is_flat)) return Shape::uniform(group);
  }
  return Shape::varying();
}

Shape pure_shape(const Kernel& kernel, const Instruction& instruction, std::span<const Shape> shapes,
                 std::span<const Range> ranges) {
  const Type type = kernel.types[instruction.results[0]];
  if (const Range range = ranges[instruction.results[0]]; range.low == range.high) {
    Shape shape = Shape::uniform();
    know(shape, bits(type), range.low, bits(type));
    return shape;
  }
  if (instruction.operands.empty()) return leaf_shape(instruction);
  // A block that is 24 or 48 threads wide breaks a warp into rows, which are regular only in smaller groups.
  const bool divides = instruction.op == Op::kDivideUnsigned || instruction.op == Op::kRemainderUnsigned;
  const unsigned smallest = divides ? Shape::kSmallestGroup : kWarpSize;
  Shape shape = Shape::varying();
  for (unsigned group = kWarpSize; group >= smallest && shape.kind == Kind::kVarying; group /= 2)
    shape = Transfer(kernel, instruction, shapes, ranges, group).result();
  return type == Type::kPredicate && !shape.is_uniform() ? Shape::varying() : shape;
}

unsigned alignment_bits(const Shape& shape) {
  unsigned zeros = std::min<unsigned>(shape.known_bits, trailing_zeros(shape.residue));
  for (const int64_t offset : shape.offsets) zeros = std::min(zeros, trailing_zeros(offset));
  return zeros;
}

}  // namespace gridlock::analysis
