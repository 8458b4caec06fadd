#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "ir/ir.h"

namespace gridlock::analysis {

// Where each value comes from. Valid until an instruction is added or removed.
class Definitions {
 public:
  explicit Definitions(const ir::Kernel& kernel) : places_(kernel.types.size()) {
    for (ir::BlockId block = 0; block < kernel.blocks.size(); ++block) {
      for (const ir::Instruction& instruction : kernel.blocks[block].instructions) {
        for (const ir::ValueId result : instruction.results) places_[result] = {&instruction, block};
      }
    }
  }

  const ir::Instruction& operator[](ir::ValueId value) const { return *places_[value].instruction; }
  [[nodiscard]] ir::BlockId block(ir::ValueId value) const { return places_[value].block; }  // ir::kNone: undefined
  [[nodiscard]] bool is_leaf(ir::ValueId value) const { return ir::trait((*this)[value].op) == ir::Trait::kLeaf; }
  [[nodiscard]] std::optional<uint64_t> constant(ir::ValueId value) const {
    const ir::Instruction& instruction = (*this)[value];
    return instruction.op == ir::Op::kConstant ? std::optional(instruction.immediate) : std::nullopt;
  }

 private:
  struct Place {
    const ir::Instruction* instruction = nullptr;
    ir::BlockId block = ir::kNone;
  };
  std::vector<Place> places_;
};

// The instructions at the start of a block that are phis.
template <class AnyBlock>
auto phis(AnyBlock& block) {
  size_t count = 0;
  while (count < block.instructions.size() && block.instructions[count].op == ir::Op::kPhi) ++count;
  return std::span(block.instructions).first(count);
}

// The index of `from` among the block's predecessors, and so of its operand in each phi.
inline size_t edge_index(const ir::Block& block, ir::BlockId from) {
  return std::ranges::find(block.predecessors, from) - block.predecessors.begin();
}

}  // namespace gridlock::analysis
