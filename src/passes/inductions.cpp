#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {

using namespace ir;

// `p = phi(start, p + step)` becomes `p = start + d` with `d = phi(0, d + step)`. The distance is the same in every
// lane, so the loop carries one number, not 32 pointers, and each access still sees how `start` was made.
void rebase_pointer_inductions(Kernel& kernel) {
  struct Induction {
    BlockId header;
    size_t phi;
    size_t back_edge;
    ValueId step;
  };
  std::vector<Induction> found;
  const analysis::Loops loops(kernel);
  const analysis::Definitions definitions(kernel);
  for (analysis::LoopId loop = 0; loop < loops.all().size(); ++loop) {
    const Block& header = kernel.blocks[loops[loop].header];
    const size_t back_edge = analysis::edge_index(header, loops[loop].latches[0]);
    for (size_t index = 0; index < analysis::phis(header).size(); ++index) {
      const Instruction& phi = header.instructions[index];
      const Instruction& next = definitions[phi.operands[back_edge]];
      if (kernel.types[phi.results[0]] != Type::k64 || next.op != Op::kAdd) continue;
      if (definitions.is_leaf(phi.operands[1 - back_edge])) continue;
      for (const size_t side : {0, 1}) {
        const ValueId step = next.operands[1 - side];
        if (next.operands[side] == phi.results[0] && !loops.contains(loop, definitions.block(step))) {
          found.push_back({loops[loop].header, index, back_edge, step});
        }
      }
    }
  }

  const ValueId zero = Builder(kernel).constant(Type::k64, 0);
  for (const auto& [header_id, index, back_edge, step] : found) {
    Block& header = kernel.blocks[header_id];
    const ValueId distance = kernel.new_value(Type::k64);
    const ValueId next = Builder(kernel, header.predecessors[back_edge]).binary(Op::kAdd, distance, step);
    Instruction& phi = header.instructions[index];
    const Instruction pointer{
        .op = Op::kAdd, .operands = {phi.operands[1 - back_edge], distance}, .results = phi.results};
    phi.results = {distance};
    phi.operands[back_edge] = next;
    phi.operands[1 - back_edge] = zero;
    header.instructions.insert(header.instructions.begin() + analysis::phis(header).size(), pointer);
  }
}

}  // namespace gridlock::passes
