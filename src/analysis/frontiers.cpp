#include "analysis/frontiers.h"

#include <algorithm>

namespace gridlock::analysis {

using namespace ir;

std::vector<Fate> find_fates(const Kernel& kernel) {
  const auto traps = [&](const Instruction& instruction) {
    return instruction.op == Op::kCall && kernel.services[instruction.immediate].effect == abi::Effect::kTrap;
  };
  const auto blocks = [](const Instruction& instruction) {
    return instruction.op == Op::kBarrier || instruction.op == Op::kMeet;
  };
  const auto is_mark = [](const Instruction& instruction) { return instruction.op == Op::kMark; };
  std::vector<Fate> fates(kernel.blocks.size(), Fate::kRun);
  for (BlockId id = kernel.blocks.size(); id-- > 1;) {
    const Block& block = kernel.blocks[id];
    const auto all_lead_to = [&](Fate fate) {
      return std::ranges::all_of(block.successors, [&](BlockId next) { return fates[next] == fate; });
    };
    if (std::ranges::all_of(block.instructions, is_mark) && all_lead_to(Fate::kExit)) {
      fates[id] = Fate::kExit;
    } else if (std::ranges::none_of(block.instructions, blocks) &&
               (block.successors.empty() ? std::ranges::any_of(block.instructions, traps) : all_lead_to(Fate::kTrap))) {
      fates[id] = Fate::kTrap;
    }
  }
  return fates;
}

std::vector<BlockSet> find_frontiers(const Kernel& kernel, const std::vector<Fate>& fates,
                                     const std::vector<bool>& divergent) {
  std::vector<BlockSet> frontiers(kernel.blocks.size());
  bool changed = true;
  // Any of `waiting` may run next, with the later ones pending.
  const auto spread = [&](const BlockSet& waiting, BlockId from) {
    for (auto next = waiting.begin(); next != waiting.end(); ++next) {
      const size_t before = frontiers[*next].size();
      frontiers[*next].insert(boost::container::ordered_unique_range, next + 1, waiting.end());
      changed |= *next <= from && frontiers[*next].size() != before;
    }
  };
  while (std::exchange(changed, false)) {
    for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
      BlockSet waiting = frontiers[block];
      for (const BlockId next : kernel.blocks[block].successors) {
        if (!divergent[block]) waiting = frontiers[block];
        if (fates[next] == Fate::kRun) waiting.insert(next);
        spread(waiting, block);
      }
    }
  }
  return frontiers;
}

}  // namespace gridlock::analysis
