#include <algorithm>

#include "analysis/definitions.h"
#include "passes/passes.h"

namespace gridlock::passes {

using namespace ir;

void remove_dead_code(Kernel& kernel) {
  // An unused load stays, since it may be out of bounds.
  const auto has_effect = [&](const Instruction& instruction) {
    if (instruction.op == Op::kCall) return kernel.services[instruction.immediate].effect > abi::Effect::kLanes;
    return trait(instruction.op) == Trait::kEffect || instruction.op == Op::kLoad;
  };
  const analysis::Definitions definitions(kernel);
  std::vector<ValueId> work;
  for (const Block& block : kernel.blocks) {
    if (block.successors.size() == 2) work.push_back(block.condition);
    for (const Instruction& instruction : block.instructions) {
      if (has_effect(instruction)) work.insert(work.end(), instruction.operands.begin(), instruction.operands.end());
    }
  }
  std::vector<bool> used(kernel.types.size());
  while (!work.empty()) {
    const ValueId value = work.back();
    work.pop_back();
    if (used[value]) continue;
    used[value] = true;
    work.insert(work.end(), definitions[value].operands.begin(), definitions[value].operands.end());
  }
  for (Block& block : kernel.blocks) {
    std::erase_if(block.instructions, [&](const Instruction& instruction) {
      return !has_effect(instruction) && std::ranges::none_of(instruction.results, [&](ValueId v) { return used[v]; });
    });
  }
}

}  // namespace gridlock::passes
