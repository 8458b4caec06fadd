#include "codegen/flow.h"

#include <llvm/IR/MDBuilder.h>

#include "support/numbers.h"

namespace gridlock::codegen {

using analysis::Fate;
using ir::BlockId;
using ir::kNone;

Flow::Flow(Emitter& emitter, Values& values, const analysis::Plan& plan)
    : e_(emitter),
      values_(values),
      plan_(plan),
      divergence_(plan.divergence),
      budget_(e_.variable(e_.getInt64Ty())),
      all_stops_(e_.variable(e_.getInt32Ty())),
      any_stop_(e_.variable(e_.getInt32Ty())),
      exit_(e_.new_block("exit")),
      next_warp_(e_.new_block("next_warp")) {
  for (BlockId block = 0; block < plan.kernel.blocks.size(); ++block) {
    starts_.push_back(e_.new_block("block" + llvm::Twine(block)));
    lanes_at_.push_back(e_.variable(e_.getInt32Ty()));
  }
  begin_function();
}

void Flow::begin_function() {
  llvm::Function* function = e_.GetInsertBlock()->getParent();
  Value* budget_field = e_.context_field(offsetof(abi::Context, budget));
  e_.CreateStore(e_.CreateLoad(e_.getInt64Ty(), budget_field), budget_);
  e_.CreateStore(e_.getInt32(~0U), all_stops_);
  e_.CreateStore(e_.getInt32(0), any_stop_);
  BasicBlock* entry = e_.GetInsertBlock();
  BasicBlock* each_warp = e_.new_block("each_warp");
  e_.CreateBr(each_warp);

  e_.SetInsertPoint(each_warp);
  llvm::PHINode* warp = e_.CreatePHI(e_.getInt32Ty(), 2, "warp");
  llvm::PHINode* frame = e_.CreatePHI(e_.getPtrTy(), 2, "frame");
  e_.warp = warp;
  e_.frame = frame;
  values_.discard_variables();
  const uint32_t threads = plan_.kernel.block_size.volume();
  Value* is_partial =
      threads % kWarpSize == 0 ? e_.getFalse() : e_.CreateICmpEQ(warp, e_.getInt32(threads / kWarpSize));
  e_.CreateStore(e_.CreateSelect(is_partial, e_.getInt32(low_bits(threads % kWarpSize)), e_.getInt32(kAllLanes)),
                 lanes_at_[0]);
  const bool can_stop = plan_.frame.stops().size() > 1;
  if (can_stop) {
    BasicBlock* going_on = e_.new_block("going_on");
    e_.CreateCondBr(e_.CreateIsNotNull(function->getArg(4)), starts_[0], going_on);
    e_.SetInsertPoint(going_on);
    resumption_ = e_.CreateSwitch(e_.CreateLoad(e_.getInt32Ty(), frame), next_warp_);
  } else {
    e_.CreateBr(starts_[0]);
  }

  e_.SetInsertPoint(exit_);
  if (can_stop) e_.CreateStore(e_.getInt32(0), frame);
  e_.CreateBr(next_warp_);

  e_.SetInsertPoint(next_warp_);
  Value* following = e_.CreateAdd(warp, e_.getInt32(1));
  warp->addIncoming(function->getArg(2), entry);
  warp->addIncoming(following, next_warp_);
  frame->addIncoming(function->getArg(1), entry);
  frame->addIncoming(e_.at(frame, plan_.frame.bytes()), next_warp_);
  BasicBlock* done = e_.new_block("done");
  e_.CreateCondBr(e_.CreateICmpNE(following, function->getArg(3)), each_warp, done);

  e_.SetInsertPoint(done);
  e_.CreateStore(e_.CreateLoad(e_.getInt64Ty(), budget_), budget_field);
  const auto widened = [&](Value* variable) {
    return e_.CreateZExt(e_.CreateLoad(e_.getInt32Ty(), variable), e_.getInt64Ty());
  };
  e_.CreateRet(e_.CreateOr(widened(all_stops_), e_.CreateShl(widened(any_stop_), 32)));
}

void Flow::begin_block(BlockId block) {
  block_ = block;
  e_.SetInsertPoint(starts_[block]);
  values_.forget();
  e_.active = e_.getInt32(kAllLanes);
  if (!divergence_.is_full(block)) e_.active = e_.CreateLoad(e_.getInt32Ty(), lanes_at_[block]);
}

void Flow::end_block() {
  const ir::Block& block = plan_.kernel.blocks[block_];
  if (block.successors.empty()) {
    dispatch(pending_masks(), kNone);
  } else if (block.successors.size() == 1) {
    jump(block.successors[0]);
  } else if (divergence_.is_divergent(block_)) {
    diverge(block);
  } else {
    const std::array edges{e_.new_block(), e_.new_block()};
    e_.CreateCondBr(values_.lane(block.condition, 0), edges[0], edges[1]);
    for (const size_t side : {0, 1}) {
      e_.SetInsertPoint(edges[side]);
      values_.aside([&] { jump(block.successors[side]); });
    }
  }
}

Flow::Masks Flow::pending_masks() {
  Masks masks;
  for (const BlockId pending : divergence_.frontier(block_)) {
    masks[pending] = e_.CreateLoad(e_.getInt32Ty(), lanes_at_[pending]);
  }
  return masks;
}

Value* Flow::lanes_elsewhere() {
  Value* lanes = e_.load_constant(e_.getInt32Ty(), e_.context_field(offsetof(abi::Context, other_parts)));
  for (const auto& [pending, mask] : pending_masks()) lanes = e_.CreateOr(lanes, mask);
  return lanes;
}

void Flow::write_phis(BlockId target, Value* lanes) {
  const ir::Block& to = plan_.kernel.blocks[target];
  const size_t edge = analysis::edge_index(to, block_);
  const auto phis = analysis::phis(to);
  std::vector<Parts> incoming;
  for (const ir::Instruction& phi : phis) {
    Parts& parts = incoming.emplace_back(values_.as_shape(phi.operands[edge], values_.shape(phi.results[0])));
    if (divergence_.frontier(block_).contains(target)) {
      parts[0] = e_.CreateSelect(e_.to_lanes(lanes), parts[0], values_.load(phi.results[0])[0]);
    }
  }
  for (size_t index = 0; index < phis.size(); ++index) values_.store(phis[index].results[0], incoming[index]);
}

void Flow::jump(BlockId target) {
  if (divergence_.fate(target) == Fate::kExit) return dispatch(pending_masks(), kNone);
  write_phis(target, e_.active);
  if (target <= block_) return turn_loop(target);
  Masks masks = divergence_.fate(target) == Fate::kTrap ? Masks() : pending_masks();
  masks[target] = masks.contains(target) ? e_.CreateOr(masks[target], e_.active) : e_.active;
  dispatch(masks, target);
}

void Flow::diverge(const ir::Block& block) {
  Value* taken = e_.active_where(values_.vector(block.condition));
  const std::array lanes{taken, e_.CreateXor(e_.active, taken)};
  Masks masks = pending_masks();
  BlockId certain = 0;  // if no lane is before this block, some are at it
  for (const size_t side : {0, 1}) {
    const BlockId target = block.successors[side];
    const Fate fate = divergence_.fate(target);
    if (fate == Fate::kExit) {
      certain = kNone;
    } else if (fate == Fate::kTrap) {
      BasicBlock* fatal = e_.new_block();
      e_.expect(e_.CreateIsNull(lanes[side]), fatal);
      const llvm::IRBuilderBase::InsertPointGuard guard(e_);
      e_.SetInsertPoint(fatal);
      values_.aside([&] { write_phis(target, lanes[side]); });
      enter(target, {{target, lanes[side]}});
    } else {
      masks[target] = masks.contains(target) ? e_.CreateOr(masks[target], lanes[side]) : lanes[side];
      certain = std::max(certain, target);
    }
  }
  for (const size_t side : {0, 1}) {
    if (divergence_.fate(block.successors[side]) == Fate::kRun) write_phis(block.successors[side], lanes[side]);
  }
  dispatch(masks, certain);
}

// Goes to the first block at which any lane stands.
void Flow::dispatch(const Masks& masks, BlockId certain) {
  for (const auto& [target, mask] : masks) {
    if (target == certain) return enter(target, masks);
    BasicBlock* some = e_.new_block();
    BasicBlock* none = e_.new_block();
    e_.CreateCondBr(e_.CreateIsNotNull(mask), some, none);
    e_.SetInsertPoint(some);
    enter(target, masks);
    e_.SetInsertPoint(none);
  }
  e_.CreateBr(exit_);
}

void Flow::enter(BlockId target, const Masks& masks) {
  e_.CreateStore(masks.at(target), lanes_at_[target]);
  for (const BlockId pending : divergence_.frontier(target)) {
    const auto known = masks.find(pending);
    e_.CreateStore(known == masks.end() ? e_.getInt32(0) : known->second, lanes_at_[pending]);
    if (known != masks.end()) continue;
    for (const ir::Instruction& phi : analysis::phis(plan_.kernel.blocks[pending])) values_.clear(phi.results[0]);
  }
  e_.CreateBr(starts_[target]);
}

void Flow::turn_loop(BlockId header) {
  const analysis::LoopId loop = plan_.loops.innermost(header);
  const auto carried = analysis::phis(plan_.kernel.blocks[header]);
  const auto go_round = [&] {
    Masks masks = pending_masks();
    masks[header] = e_.active;
    enter(header, masks);
  };
  if (!plan_.slices[loop].polls) {
    Value* left = e_.CreateSub(e_.CreateLoad(e_.getInt64Ty(), budget_), e_.getInt64(plan_.cost_of_turn(loop)));
    e_.CreateStore(left, budget_);
    BasicBlock* spent = e_.new_block("yield");
    e_.expect(e_.CreateIsNotNeg(left), spent);
    go_round();
    e_.SetInsertPoint(spent);
  }
  for (const ir::Instruction& phi : carried) values_.save(phi.results[0]);
  stop_and_resume(plan_.frame.yield_of(loop));
  for (const ir::Instruction& phi : carried) values_.restore(phi.results[0]);
  go_round();
}

Value* Flow::pending_slot(size_t index) { return e_.at(e_.frame, sizeof(abi::FrameHeader) + index * sizeof(LaneMask)); }

void Flow::stop_and_resume(uint32_t number) {
  stop(number);
  resume(number);
}

void Flow::stop_if_armed(uint32_t number) {
  Value* points = e_.CreateLoad(e_.getInt64Ty(), e_.context_field(offsetof(abi::Context, armed_points)));
  BasicBlock* armed = e_.new_block("armed");
  e_.expect(e_.CreateIsNull(e_.CreateAnd(points, abi::point_bit(number))), armed);
  BasicBlock* unarmed = e_.GetInsertBlock();
  const std::vector<Parts> active{{e_.active}};
  e_.SetInsertPoint(armed);
  stop_and_resume(number);
  e_.active = join_paths(e_, unarmed, active, {{e_.active}})[0][0];
}

void Flow::stop(uint32_t number) {
  e_.CreateStore(e_.getInt32(number), e_.at(e_.frame, offsetof(abi::FrameHeader, stop)));
  e_.CreateStore(e_.active, e_.at(e_.frame, offsetof(abi::FrameHeader, active)));
  Value* pending = e_.getInt32(0);
  size_t index = 0;
  for (const auto& [target, mask] : pending_masks()) {
    e_.CreateStore(mask, pending_slot(index++));
    pending = e_.CreateOr(mask, pending);
  }
  Value* code =
      e_.CreateSelect(e_.CreateIsNull(pending), e_.getInt32(number), e_.getInt32(number | abi::kLanesPending));
  e_.CreateStore(e_.CreateAnd(e_.CreateLoad(e_.getInt32Ty(), all_stops_), code), all_stops_);
  e_.CreateStore(e_.CreateOr(e_.CreateLoad(e_.getInt32Ty(), any_stop_), code), any_stop_);
  e_.CreateBr(next_warp_);
}

void Flow::resume(uint32_t number) {
  e_.SetInsertPoint(e_.new_block("resume" + llvm::Twine(number)));
  resumption_->addCase(e_.getInt32(number), e_.GetInsertBlock());
  values_.forget();
  e_.active = e_.getInt32(kAllLanes);
  if (divergence_.is_full(block_)) return;
  e_.active = e_.CreateLoad(e_.getInt32Ty(), e_.at(e_.frame, offsetof(abi::FrameHeader, active)));
  size_t index = 0;
  for (const BlockId pending : divergence_.frontier(block_)) {
    e_.CreateStore(e_.CreateLoad(e_.getInt32Ty(), pending_slot(index++)), lanes_at_[pending]);
  }
  if (index == 0) return;
  // A part that was split off here holds only the pending lanes.
  BasicBlock* only_pending = e_.new_block();
  e_.expect(e_.CreateIsNotNull(e_.active), only_pending);
  const llvm::IRBuilderBase::InsertPointGuard guard(e_);
  e_.SetInsertPoint(only_pending);
  dispatch(pending_masks(), kNone);
}

}  // namespace gridlock::codegen
