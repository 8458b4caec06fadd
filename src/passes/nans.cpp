// A GPU makes every 32-bit NaN result 0x7fffffff, and a CPU does not. Arithmetic cannot tell, so the correction moves
// to the uses that can: a chain of operations, or a whole loop, pays for it once.
#include <algorithm>

#include "analysis/definitions.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;

// Does the instruction hand operand `index` on, unchanged, as its result?
bool forwards(const Instruction& instruction, size_t index) {
  return instruction.op == Op::kPhi || (instruction.op == Op::kSelect && index > 0);
}

bool ignores_payload(const Instruction& instruction) {
  return instruction.op == Op::kCanonicalNan ||
         (trait(instruction.op) == Trait::kFloat && instruction.op != Op::kFloatConvert);
}

// Calls `step` for every operand of every instruction, until no call changes anything.
void refine(const Kernel& kernel, auto step) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Block& block : kernel.blocks) {
      for (const Instruction& instruction : block.instructions) {
        for (size_t index = 0; index < instruction.operands.size(); ++index) changed |= step(instruction, index);
      }
    }
  }
}

bool change(std::vector<bool>& flags, ValueId value, bool to) {
  if (flags[value] == to) return false;
  flags[value] = to;
  return true;
}

// The values that are canonical on every path: corrections, numbers, and choices between them.
std::vector<bool> find_canonical(const Kernel& kernel) {
  std::vector<bool> canonical(kernel.types.size());
  for (const Block& block : kernel.blocks) {
    for (const Instruction& instruction : block.instructions) {
      const bool number = instruction.op == Op::kConstant && (instruction.immediate & 0x7fffffff) <= 0x7f800000;
      if (number || instruction.op == Op::kCanonicalNan || forwards(instruction, 1)) {
        canonical[instruction.results[0]] = true;
      }
    }
  }
  refine(kernel, [&](const Instruction& instruction, size_t index) {
    return forwards(instruction, index) && !canonical[instruction.operands[index]] &&
           change(canonical, instruction.results[0], false);
  });
  return canonical;
}

}  // namespace

void sink_nan_canonicalisation(Kernel& kernel) {
  const std::vector<bool> canonical = find_canonical(kernel);
  // `owes`: the value is left uncorrected. `exact`: its bits must be right.
  std::vector<bool> owes(kernel.types.size());
  std::vector<bool> exact(kernel.types.size());
  const auto needs_bits = [&](const Instruction& user, size_t index) {
    if (forwards(user, index)) return !canonical[user.results[0]] && exact[user.results[0]];
    return !ignores_payload(user);
  };
  refine(kernel, [&](const Instruction& user, size_t index) {
    if (user.op == Op::kCanonicalNan) return change(owes, user.results[0], true);
    const ValueId operand = user.operands[index];
    if (needs_bits(user, index)) return change(exact, operand, true);
    return forwards(user, index) && canonical[user.results[0]] && owes[operand] && change(owes, user.results[0], true);
  });

  Replacements replaced;
  const auto settle = [&](Builder& builder, Instruction& user, size_t index) {
    ValueId& operand = user.operands[index];
    if (owes[operand] && needs_bits(user, index)) operand = builder.emit(Op::kCanonicalNan, Type::k32, {operand});
  };
  for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
    rewrite_block(kernel, block, [&](Builder& builder, Instruction& instruction) {
      if (instruction.op == Op::kCanonicalNan) {
        replaced.add(instruction.results[0], instruction.operands[0]);
        return false;
      }
      if (instruction.op == Op::kPhi) return true;
      for (size_t index = 0; index < instruction.operands.size(); ++index) settle(builder, instruction, index);
      return true;
    });
  }
  for (Block& block : kernel.blocks) {
    for (size_t edge = 0; edge < block.predecessors.size(); ++edge) {
      Builder at_end(kernel, block.predecessors[edge]);
      for (Instruction& phi : analysis::phis(block)) settle(at_end, phi, edge);
    }
  }
  replaced.apply(kernel);
}

}  // namespace gridlock::passes
