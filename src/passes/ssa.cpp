// Cytron and others, "Efficiently Computing Static Single Assignment Form".
#include <algorithm>

#include "analysis/definitions.h"
#include "analysis/loops.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;

class SsaBuilder {
 public:
  explicit SsaBuilder(Kernel& kernel) : kernel_(kernel), dominators_(analysis::control_flow(kernel)) {}

  // `forced` names, for the first registers, blocks that get a phi whether or not paths join there.
  void run(const std::vector<Blocks>& forced) {
    place_phis(forced);
    rename();
    replaced_.apply(kernel_);
    kernel_.registers.clear();
  }

 private:
  void place_phis(const std::vector<Blocks>& forced) {
    std::vector<Blocks> setters(kernel_.registers.size());
    std::vector<bool> crosses_blocks(kernel_.registers.size());
    for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
      for (const Instruction& instruction : kernel_.blocks[block].instructions) {
        if (instruction.op != Op::kGetRegister && instruction.op != Op::kSetRegister) continue;
        Blocks& set_in = setters[instruction.immediate];
        if (!set_in.empty() && set_in.back() == block) continue;
        if (instruction.op == Op::kSetRegister) set_in.push_back(block);
        if (instruction.op == Op::kGetRegister) crosses_blocks[instruction.immediate] = true;
      }
    }
    const analysis::Graph frontiers = dominators_.frontiers();
    std::vector<RegisterId> last_phi(kernel_.blocks.size(), kNone);
    phis_.resize(kernel_.blocks.size());
    for (RegisterId target = 0; target < setters.size(); ++target) {
      if (!crosses_blocks[target]) continue;
      Blocks& work = setters[target];
      const auto add_phi = [&](BlockId block) {
        if (std::exchange(last_phi[block], target) == target) return;
        phis_[block].push_back({.op = Op::kPhi,
                                .operands = Values(kernel_.blocks[block].predecessors.size()),
                                .results = {kernel_.new_value(kernel_.registers[target])},
                                .immediate = target});
        work.push_back(block);
      };
      if (target < forced.size()) std::ranges::for_each(forced[target], add_phi);
      while (!work.empty()) {
        const BlockId block = work.back();
        work.pop_back();
        std::ranges::for_each(frontiers[block], add_phi);
      }
    }
  }

  void rename() {
    std::vector<Instruction> zeros;
    for (const Type type : {Type::kPredicate, Type::k8, Type::k16, Type::k32, Type::k64}) {
      zeros.push_back({.op = Op::kConstant, .results = {kernel_.new_value(type)}});
    }
    for (const Type type : kernel_.registers) current_.push_back(zeros[static_cast<size_t>(type)].results[0]);

    analysis::Graph children(kernel_.blocks.size());
    for (const BlockId block : std::span(dominators_.order()).subspan(1)) {
      children[dominators_.parent(block)].push_back(block);
    }
    for (std::vector<std::pair<BlockId, size_t>> work{{0, 0}}; !work.empty();) {
      const auto [block, changes] = work.back();
      work.pop_back();
      for (; undo_.size() > changes; undo_.pop_back()) current_[undo_.back().first] = undo_.back().second;
      rename(block);
      for (const BlockId child : children[block]) work.emplace_back(child, undo_.size());
    }

    for (auto& block_phis : phis_) std::ranges::for_each(block_phis, [](Instruction& phi) { phi.immediate = 0; });
    phis_[0] = std::move(zeros);
    for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
      auto& instructions = kernel_.blocks[block].instructions;
      instructions.insert(instructions.begin(), phis_[block].begin(), phis_[block].end());
    }
  }

  void rename(BlockId block) {
    const auto set = [&](RegisterId target, ValueId value) {
      undo_.emplace_back(target, std::exchange(current_[target], value));
    };
    for (const Instruction& phi : phis_[block]) set(phi.immediate, phi.results[0]);
    rewrite_block(kernel_, block, [&](Builder&, const Instruction& instruction) {
      if (instruction.op == Op::kGetRegister) replaced_.add(instruction.results[0], current_[instruction.immediate]);
      if (instruction.op == Op::kSetRegister) set(instruction.immediate, replaced_(instruction.operands[0]));
      return instruction.op != Op::kGetRegister && instruction.op != Op::kSetRegister;
    });
    for (const BlockId next : kernel_.blocks[block].successors) {
      const size_t edge = analysis::edge_index(kernel_.blocks[next], block);
      for (Instruction& phi : phis_[next]) phi.operands[edge] = current_[phi.immediate];
    }
  }

  Kernel& kernel_;
  analysis::Dominators dominators_;
  std::vector<std::vector<Instruction>> phis_;  // new ones, by block; `immediate` is the register
  std::vector<ValueId> current_;
  std::vector<std::pair<RegisterId, ValueId>> undo_;
  Replacements replaced_;
};

// The blocks outside `loop`, or outside a loop around it, that those loops branch to.
Blocks exits_around(const Kernel& kernel, const analysis::Loops& loops, analysis::LoopId loop) {
  Blocks exits;
  for (; loop != kNone; loop = loops[loop].parent) {
    for (const BlockId block : loops[loop].blocks) {
      std::ranges::copy_if(kernel.blocks[block].successors, std::back_inserter(exits),
                           [&](BlockId next) { return !loops.contains(loop, next); });
    }
  }
  return exits;
}

// For each value, the loop that must hold its uses: none for a leaf, which is the same everywhere.
std::vector<analysis::LoopId> defining_loops(const Kernel& kernel, const analysis::Loops& loops) {
  const analysis::Definitions definitions(kernel);
  std::vector<analysis::LoopId> result(kernel.types.size(), kNone);
  for (ValueId value = 0; value < result.size(); ++value) {
    if (definitions.block(value) != kNone) result[value] = loops.innermost(definitions.block(value));
  }
  return result;
}

}  // namespace

void construct_ssa(Kernel& kernel) {
  SsaBuilder(kernel).run({});
  remove_dead_code(kernel);
}

// Lanes leave a loop at different times, and each must keep the values of its own last turn. A phi at the exit is
// where they are captured.
void close_loops(Kernel& kernel) {
  const analysis::Loops loops(kernel);
  std::vector<analysis::LoopId> loop_of = defining_loops(kernel, loops);
  std::vector<RegisterId> registers(kernel.types.size(), kNone);
  std::vector<Blocks> forced;
  const auto capture = [&](Builder& builder, ValueId& use) {
    if (loops.contains(loop_of[use], builder.block())) return;
    if (registers[use] == kNone) {
      registers[use] = kernel.new_register(kernel.types[use]);
      forced.push_back(exits_around(kernel, loops, loop_of[use]));
    }
    use = builder.get(registers[use]);
  };
  for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
    rewrite_block(kernel, block, [&](Builder& builder, Instruction& instruction) {
      if (instruction.op == Op::kPhi) return true;
      for (ValueId& operand : instruction.operands) capture(builder, operand);
      return true;
    });
    Builder at_end(kernel, block);
    if (kernel.blocks[block].successors.size() == 2) capture(at_end, kernel.blocks[block].condition);
    for (const BlockId next : kernel.blocks[block].successors) {
      const size_t edge = analysis::edge_index(kernel.blocks[next], block);
      for (Instruction& phi : analysis::phis(kernel.blocks[next])) capture(at_end, phi.operands[edge]);
    }
  }
  for (BlockId block = 0; block < kernel.blocks.size(); ++block) {
    Builder at_end(kernel, block);
    Values captured;
    for (const Instruction& instruction : kernel.blocks[block].instructions) {
      std::ranges::copy_if(instruction.results, std::back_inserter(captured),
                           [&](ValueId result) { return result < registers.size() && registers[result] != kNone; });
    }
    for (const ValueId value : captured) at_end.set(registers[value], value);
  }
  SsaBuilder(kernel).run(forced);
  remove_dead_code(kernel);
  loop_of = defining_loops(kernel, loops);
  remove_trivial_phis(kernel, [&](BlockId block, ValueId input) { return !loops.contains(loop_of[input], block); });
}

}  // namespace gridlock::passes
