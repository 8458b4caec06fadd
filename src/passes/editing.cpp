#include "passes/editing.h"

#include "analysis/definitions.h"
#include "analysis/graph.h"
#include "passes/passes.h"

namespace gridlock::passes {

using namespace ir;

void remove_predecessor(Block& to, size_t edge) {
  to.predecessors.erase(to.predecessors.begin() + edge);
  for (Instruction& phi : analysis::phis(to)) phi.operands.erase(phi.operands.begin() + edge);
}

void renumber_blocks(Kernel& kernel, std::span<const BlockId> order) {
  std::vector<BlockId> numbers(kernel.blocks.size(), kNone);
  std::vector<Block> blocks;
  for (const BlockId old : order) {
    numbers[old] = blocks.size();
    blocks.push_back(std::move(kernel.blocks[old]));
  }
  for (Block& block : blocks) {
    for (BlockId& to : block.successors) to = numbers[to];
    for (size_t edge = block.predecessors.size(); edge-- > 0;) {
      block.predecessors[edge] = numbers[block.predecessors[edge]];
      if (block.predecessors[edge] == kNone) remove_predecessor(block, edge);
    }
  }
  kernel.blocks = std::move(blocks);
}

void renumber_values(Kernel& kernel) {
  const std::vector<Type> types = std::exchange(kernel.types, {});
  std::vector<ValueId> numbers(types.size(), kNone);
  for (Block& block : kernel.blocks) {
    for (Instruction& instruction : block.instructions) {
      for (ValueId& result : instruction.results) result = numbers[result] = kernel.new_value(types[result]);
    }
  }
  for (Block& block : kernel.blocks) for_each_use(block, [&](ValueId& use) { use = numbers[use]; });
}

void remove_unreachable_blocks(Kernel& kernel) {
  renumber_blocks(kernel, analysis::reverse_postorder(analysis::control_flow(kernel)));
}

bool remove_trivial_phis(Kernel& kernel, const std::function<bool(BlockId, ValueId)>& keep) {
  Replacements replaced;
  const auto only_input = [&](const Instruction& phi) {
    ValueId only = kNone;
    for (const ValueId operand : phi.operands) {
      const ValueId input = replaced(operand);
      if (input == phi.results[0] || input == only) continue;
      if (only != kNone) return kNone;
      only = input;
    }
    return only;
  };
  bool removed = false;
  for (bool changed = true; std::exchange(changed, false);) {
    for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
      if (analysis::phis(kernel.blocks[block]).empty()) continue;
      std::erase_if(kernel.blocks[block].instructions, [&](const Instruction& instruction) {
        const ValueId input = instruction.op == Op::kPhi ? only_input(instruction) : kNone;
        if (input == kNone || (keep && keep(block, input))) return false;
        replaced.add(instruction.results[0], input);
        removed = changed = true;
        return true;
      });
    }
  }
  if (removed) replaced.apply(kernel);
  return removed;
}

}  // namespace gridlock::passes
