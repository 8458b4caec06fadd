// A generic access whose pointer comes from one state space becomes an access to that space.
#include "analysis/definitions.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;
using abi::Space;

// The spaces that a value may point into, as a set. kOther is anything of unknown origin, which may be a pointer
// too: what is loaded from memory can turn a sum or a difference into a number, or into a pointer to somewhere else.
using Spaces = uint8_t;
constexpr Spaces only(Space space) { return 1U << static_cast<unsigned>(space); }
constexpr Spaces kOther = only(Space::kGeneric);
constexpr Spaces kNumber = 0x80;
constexpr Spaces kAny = 0xff;

bool has_known_space(Spaces spaces) { return (spaces & ~(kOther | kNumber)) != 0; }

Spaces spaces_of_sum(Spaces left, Spaces right) {
  if (left == 0 || right == 0) return 0;
  if (right == kNumber) return left;
  if (left == kNumber) return right;
  return has_known_space(left | right) ? kAny : kOther;
}

Spaces spaces_of_difference(Spaces left, Spaces right) {
  if (left == 0 || right == 0) return 0;
  if (right == kNumber) return left;
  if (!has_known_space(left | right)) return kOther;
  return left == right && std::has_single_bit(left) ? kNumber : kAny;
}

Spaces spaces_of(const Instruction& instruction, const std::vector<Spaces>& spaces,
                 const analysis::Definitions& definitions) {
  const auto operand = [&](size_t index) { return spaces[instruction.operands[index]]; };
  switch (instruction.op) {
    case Op::kToGeneric:
      return only(instruction.access.space);
    case Op::kAdd:
      return spaces_of_sum(operand(0), operand(1));
    case Op::kSubtract:
      return spaces_of_difference(operand(0), operand(1));
    case Op::kConstant:
    case Op::kZeroExtend:
    case Op::kSignExtend:
    case Op::kMultiply:
    case Op::kShiftLeft:
    case Op::kShiftRightSigned:
    case Op::kShiftRightUnsigned:
      return kNumber;
    case Op::kAnd: {  // aligning down, or taking low bits
      const uint64_t high_mask = definitions.constant(instruction.operands[1]).value_or(1ULL << 32) >> 32;
      return high_mask == 0xffffffff ? operand(0) : high_mask == 0 ? kNumber : kOther;
    }
    case Op::kOr:  // adding to an aligned pointer
      return definitions.constant(instruction.operands[1]).value_or(-1) >> 32 == 0 ? operand(0) : kOther;
    case Op::kSelect:
      return operand(1) | operand(2);
    case Op::kPhi: {
      Spaces all = 0;
      for (const ValueId input : instruction.operands) all |= spaces[input];
      return all;
    }
    default:
      return kOther;
  }
}

std::vector<Spaces> infer_spaces(const Kernel& kernel) {
  const analysis::Definitions definitions(kernel);
  std::vector<Spaces> spaces(kernel.types.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Block& block : kernel.blocks) {
      for (const Instruction& instruction : block.instructions) {
        for (const ValueId result : instruction.results) {
          const Spaces found = spaces[result] | spaces_of(instruction, spaces, definitions);
          changed |= std::exchange(spaces[result], found) != found;
        }
      }
    }
  }
  return spaces;
}

}  // namespace

bool resolve_generic_addresses(Kernel& kernel) {
  const std::vector<Spaces> spaces = infer_spaces(kernel);
  bool resolved = false;
  for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
    rewrite_block(kernel, block, [&](Builder& builder, Instruction& instruction) {
      if (!is_access(instruction.op) || instruction.access.space != Space::kGeneric) return true;
      const Spaces found = spaces[instruction.operands[0]];
      if (!has_known_space(found) || !std::has_single_bit(found)) return true;
      instruction.access.space = static_cast<Space>(std::countr_zero(found));
      instruction.operands[0] = builder.from_generic(instruction.access.space, instruction.operands[0]);
      return resolved = true;
    });
  }
  return resolved;
}

}  // namespace gridlock::passes
