#include "analysis/divergence.h"

#include <algorithm>

namespace gridlock::analysis {

using namespace ir;

// Starts from "everything is uniform", and gives that up only where it must.
Divergence::Divergence(const Kernel& kernel, const Loops& loops, const std::vector<bool>& may_split,
                       const PreemptionPoints& points, bool analysed)
    : kernel_(kernel),
      loops_(loops),
      points_(points),
      analysed_(analysed),
      ranges_(find_ranges(kernel)),
      shapes_(kernel.types.size()),
      fates_(find_fates(kernel)),
      divergent_(kernel.blocks.size()),
      frontiers_(kernel.blocks.size()) {
  if (kernel.block_size.volume() % kWarpSize != 0 || !analysed) first_loss_ = 0;
  for (bool changed = true; changed;) {
    changed = update_shapes();
    changed |= update_control(may_split);
  }
}

bool Divergence::update_shapes() {
  bool changed = false;
  for (BlockId block = 0; block < kernel_.blocks.size(); ++block) {
    for (const Instruction& instruction : kernel_.blocks[block].instructions) {
      for (size_t index = 0; index < instruction.results.size(); ++index) {
        Shape& shape = shapes_[instruction.results[index]];
        if (shape.kind == Shape::Kind::kVarying) continue;
        const Shape found = result_shape(instruction, index, block);
        changed |= std::exchange(shape, found) != found;
      }
    }
  }
  return changed;
}

Shape Divergence::phi_shape(const Instruction& phi, BlockId block) const {
  const auto joins_others = [&](BlockId from) { return frontiers_[from].contains(block); };
  if (std::ranges::any_of(kernel_.blocks[block].predecessors, joins_others)) return Shape::varying();
  Shape shape = shapes_[phi.results[0]];
  for (const ValueId input : phi.operands) shape = join(shape, shapes_[input], kernel_.types[input]);
  return shape;
}

Shape Divergence::result_shape(const Instruction& instruction, size_t result, BlockId block) const {
  if (!analysed_ && !instruction.operands.empty()) return Shape::varying();
  if (is_pure(instruction.op)) return pure_shape(kernel_, instruction, shapes_, ranges_);
  const auto function_of_operand = [&](size_t index) {
    return function_of(std::array{&shapes_[instruction.operands[index]]});
  };
  const auto is_uniform = [&](ValueId value) { return shapes_[value].is_uniform(); };
  switch (instruction.op) {
    case Op::kPhi:
      return phi_shape(instruction, block);
    case Op::kLoad: {
      const abi::Space space = instruction.access.space;
      const bool may_be_local =
          space == abi::Space::kLocal || (space == abi::Space::kGeneric && kernel_.local_bytes > 0);
      return may_be_local ? Shape::varying() : function_of_operand(0);
    }
    case Op::kMeet:
      if (result == 0) return function_of_operand(0);
      return is_converged(block) ? join({}, shapes_[instruction.operands[result]], Type::k64) : Shape::varying();
    case Op::kReadLane: {
      const Shape shape = function_of_operand(is_uniform(instruction.operands[0]) ? 0 : 1);
      return shape.is_uniform() || kernel_.types[instruction.results[0]] != Type::kPredicate ? shape : Shape::varying();
    }
    case Op::kCall: {
      const abi::Effect effect = kernel_.services[instruction.immediate].effect;
      const bool same_for_all =
          effect == abi::Effect::kPure || effect == abi::Effect::kPoll || effect == abi::Effect::kClock;
      return same_for_all && std::ranges::all_of(instruction.operands, is_uniform) ? Shape::uniform()
                                                                                   : Shape::varying();
    }
    case Op::kBallot:
    case Op::kActiveMask:
    case Op::kBarrier:
      return Shape::uniform();
    default:
      return Shape::varying();
  }
}

BlockId Divergence::first_that_can_follow(BlockId block) const {
  for (LoopId loop = loops_.innermost(block); loop != kNone; loop = loops_[loop].parent) block = loops_[loop].header;
  return block;
}

bool Divergence::update_control(const std::vector<bool>& may_split) {
  bool changed = false;
  for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
    const Block& block = kernel_.blocks[id];
    if (block.successors.size() < 2 || divergent_[id] || shapes_[block.condition].is_uniform()) continue;
    changed = divergent_[id] = true;
  }
  if (!changed) return false;
  frontiers_ = find_frontiers(kernel_, fates_, divergent_);

  const auto can_block = [&](const Instruction& instruction) {
    return instruction.op == Op::kBarrier || instruction.op == Op::kMeet || points_.may_split_at(instruction);
  };
  for (BlockId id = 0; id < kernel_.blocks.size(); ++id) {
    const Block& block = kernel_.blocks[id];
    const bool exits = block.successors.empty() ||
                       std::ranges::any_of(block.successors, [&](BlockId next) { return fates_[next] == Fate::kExit; });
    const bool partial = !frontiers_[id].empty();
    if (exits && (partial || divergent_[id])) {
      first_loss_ = std::min(first_loss_, loops_.innermost(id) == kNone ? id + 1 : first_that_can_follow(id));
    }
    const bool yields = block.successors.size() == 1 && block.successors[0] <= id && may_split[loops_.innermost(id)];
    if (partial && (yields || std::ranges::any_of(block.instructions, can_block))) {
      first_split_ = std::min(first_split_, first_that_can_follow(id));
    }
  }
  return true;
}

}  // namespace gridlock::analysis
