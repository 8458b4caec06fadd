#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "analysis/definitions.h"
#include "analysis/graph.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;

void require(bool holds, BlockId block, std::string_view what) {
  if (!holds) throw std::logic_error(fmt::format("malformed IR in block {}: {}", block, what));
}

bool operand_types_agree(const Kernel& kernel, const Instruction& instruction) {
  const auto type = [&](size_t index) { return kernel.types[instruction.operands[index]]; };
  if (is_access(instruction.op)) return type(0) == address_type(instruction.access.space);
  if (instruction.op == Op::kSelect) return type(0) == Type::kPredicate && type(1) == type(2);
  if (!is_pure(instruction.op) && instruction.op != Op::kPhi) return true;
  return std::ranges::all_of(instruction.operands, [&](ValueId value) { return kernel.types[value] == type(0); });
}

}  // namespace

void verify(const Kernel& kernel) {
  const analysis::Graph graph = analysis::control_flow(kernel);
  const analysis::Graph predecessors = analysis::reversed(graph);
  const analysis::Dominators dominators(graph);
  const analysis::Definitions definitions(kernel);
  const auto reaches = [&](ValueId value, BlockId block) {
    return definitions.block(value) != kNone && dominators.dominates(definitions.block(value), block);
  };
  for (const BlockId id : dominators.order()) {
    const Block& block = kernel.blocks[id];
    require(std::ranges::is_permutation(block.predecessors, predecessors[id]), id, "wrong predecessors");
    if (block.successors.size() == 2) {
      require(reaches(block.condition, id) && kernel.types[block.condition] == Type::kPredicate, id, "bad condition");
    }
    for (const Instruction& instruction : block.instructions) {
      const bool phi = instruction.op == Op::kPhi;
      require(!phi || instruction.operands.size() == block.predecessors.size(), id, "a phi lacks an operand");
      for (size_t index = 0; index < instruction.operands.size(); ++index) {
        const ValueId operand = instruction.operands[index];
        require(reaches(operand, phi ? block.predecessors[index] : id), id, "a use that its definition may not reach");
        require(phi || definitions.block(operand) != id || &definitions[operand] < &instruction, id, "an early use");
      }
      require(operand_types_agree(kernel, instruction), id, name(instruction.op));
    }
  }
}

}  // namespace gridlock::passes
