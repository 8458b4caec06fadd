#include "analysis/ranges.h"

#include <algorithm>

#include "ir/fold.h"
#include "support/numbers.h"

namespace gridlock::analysis {
namespace {

using namespace ir;
using Wide = unsigned __int128;

constexpr Range kAnything{0, ~uint64_t{0}};

Range special_range(Special special, Dim3 block_size) {
  if (special == Special::kLane) return {0, kWarpSize - 1};
  if (special == Special::kWarp) return {0, (block_size.volume() - 1) / kWarpSize};
  if (special == Special::kBlockY || special == Special::kBlockZ) return {0, 0xffff};
  return kAnything;
}

// Exact bounds reduced to `width` bits. They stay a range if both wrap equally often.
Range wrapped(Wide low, Wide high, unsigned width) {
  if (low >> width != high >> width) return kAnything;
  return {static_cast<uint64_t>(low) & low_bits(width), static_cast<uint64_t>(high) & low_bits(width)};
}

Range either(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Range range_of(const Kernel& kernel, const Instruction& instruction, const std::vector<Range>& ranges) {
  if (instruction.op == Op::kConstant) return {instruction.immediate, instruction.immediate};
  if (instruction.op == Op::kSpecial)
    return special_range(static_cast<Special>(instruction.immediate), kernel.block_size);
  if (instruction.operands.empty() || !is_pure(instruction.op)) return kAnything;

  const unsigned width = bits(kernel.types[instruction.results[0]]);
  const Range a = ranges[instruction.operands[0]];
  const Range b = ranges[instruction.operands.back()];
  const uint64_t largest_signed = low_bits(bits(kernel.types[instruction.operands[0]]) - 1);
  const bool natural = a.high <= largest_signed && b.high <= largest_signed;
  switch (natural ? unsigned_twin(instruction.op) : instruction.op) {
    case Op::kAdd:
      return wrapped(Wide{a.low} + b.low, Wide{a.high} + b.high, width);
    case Op::kSubtract:
      return wrapped(Wide{a.low} - b.high, Wide{a.high} - b.low, width);
    case Op::kMultiply:
      return wrapped(Wide{a.low} * b.low, Wide{a.high} * b.high, width);
    case Op::kShiftLeft:
      return b.high < width ? wrapped(Wide{a.low} << b.low, Wide{a.high} << b.high, width) : kAnything;
    case Op::kShiftRightUnsigned:
      return b.high < width ? Range{a.low >> b.high, a.high >> b.low} : Range{0, a.high};
    case Op::kDivideUnsigned:
      return b.low > 0 ? Range{a.low / b.high, a.high / b.low} : kAnything;
    case Op::kRemainderUnsigned:
      return b.low > 0 ? Range{0, std::min(a.high, b.high - 1)} : kAnything;
    case Op::kAnd:
    case Op::kMinUnsigned:
      return {0, std::min(a.high, b.high)};
    case Op::kOr:
    case Op::kXor:
      return {0, low_bits(std::bit_width(a.high | b.high))};
    case Op::kMaxUnsigned:
      return either(a, b);
    case Op::kSelect:
      return either(ranges[instruction.operands[1]], b);
    case Op::kCountOnes:
    case Op::kLeadingZeros:
      return {0, width};
    case Op::kTruncate:
    case Op::kZeroExtend:
      return wrapped(a.low, a.high, width);
    default:
      return kAnything;
  }
}

}  // namespace

std::vector<Range> find_ranges(const Kernel& kernel) {
  std::vector<Range> ranges(kernel.types.size());
  for (const Block& block : kernel.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (const ValueId result : instruction.results) {
        ranges[result] = range_of(kernel, instruction, ranges);
        ranges[result].high = std::min(ranges[result].high, low_bits(bits(kernel.types[result])));
      }
    }
  }
  return ranges;
}

}  // namespace gridlock::analysis
