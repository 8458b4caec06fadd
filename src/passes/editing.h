// Small edits that several passes make.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "ir/builder.h"

namespace gridlock::passes {

// Keeps just the blocks in `order`, numbered by their place in it.
void renumber_blocks(ir::Kernel& kernel, std::span<const ir::BlockId> order);

// Forgets one edge into `to`, with its operand of each phi.
void remove_predecessor(ir::Block& to, size_t edge);

// Values that stand for others.
class Replacements {
 public:
  void add(ir::ValueId old, ir::ValueId fresh) {
    if (old >= targets_.size()) targets_.resize(old + 1, ir::kNone);
    targets_[old] = fresh;
  }
  ir::ValueId operator()(ir::ValueId value) const {
    while (value < targets_.size() && targets_[value] != ir::kNone) value = targets_[value];
    return value;
  }
  void apply(ir::Kernel& kernel) const {
    for (ir::Block& block : kernel.blocks) for_each_use(block, [&](ir::ValueId& use) { use = (*this)(use); });
  }

 private:
  std::vector<ir::ValueId> targets_;
};

// Builds a block anew: `rewrite(builder, instruction)` may append instructions, and returns whether to keep the old
// one, after them.
void rewrite_block(ir::Kernel& kernel, ir::BlockId block, auto rewrite) {
  ir::Builder builder(kernel, block);
  for (ir::Instruction& instruction : std::exchange(kernel.blocks[block].instructions, {})) {
    builder.set_position(instruction.position);
    if (rewrite(builder, instruction)) kernel.blocks[block].instructions.push_back(std::move(instruction));
  }
}

// Removes each phi that has only one input besides itself, unless `keep(block, input)`. Returns whether it did.
bool remove_trivial_phis(ir::Kernel& kernel, const std::function<bool(ir::BlockId, ir::ValueId)>& keep = {});

}  // namespace gridlock::passes
