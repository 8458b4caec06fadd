// A generic access whose pointer comes from one state space becomes an access to that space.
#include "analysis/definitions.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;
using abi::Space;

// The spaces that a value may point into, as a set. kGeneric stands for "something else", such as a number.
using Spaces = uint8_t;
constexpr Spaces only(Space space) { return 1U << static_cast<unsigned>(space); }
constexpr Spaces kOther = only(Space::kGeneric);
constexpr Spaces kAny = 0xff;

Spaces spaces_of(const Instruction& instruction, const std::vector<Spaces>& spaces,
                 const analysis::Definitions& definitions) {
  const auto operand = [&](size_t index) { return spaces[instruction.operands[index]]; };
  switch (instruction.op) {
    case Op::kToGeneric:
      return only(instruction.access.space);
    case Op::kAdd:
      if (operand(0) == 0 || operand(1) == 0) return 0;
      return operand(0) == kOther ? operand(1) : operand(1) == kOther ? operand(0) : kAny;
    case Op::kSubtract:
      if (operand(0) == 0 || operand(1) == 0) return 0;
      return operand(1) == kOther ? operand(0) : operand(0) == operand(1) ? kOther : kAny;
    case Op::kAnd:  // aligning down
      return definitions.constant(instruction.operands[1]).value_or(0) >> 32 == 0xffffffff ? operand(0) : kOther;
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
      if (found == kOther || !std::has_single_bit(found)) return true;
      instruction.access.space = static_cast<Space>(std::countr_zero(found));
      instruction.operands[0] = builder.from_generic(instruction.access.space, instruction.operands[0]);
      return resolved = true;
    });
  }
  return resolved;
}

}  // namespace gridlock::passes
