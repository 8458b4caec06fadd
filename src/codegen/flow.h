#pragma once

#include <map>

#include "codegen/values.h"

namespace gridlock::codegen {

// Control flow under masks: the loop over warps, branches, and stopping and going on.
class Flow {
 public:
  // Emits everything up to a warp's first instruction.
  Flow(Emitter& emitter, Values& values, const analysis::Plan& plan);

  void begin_block(ir::BlockId block);
  void end_block();
  [[nodiscard]] ir::BlockId block() const { return block_; }

  // Stops the warp. Code that is emitted next runs when it goes on.
  void stop_and_resume(uint32_t stop);
  // The same at a preemption point, if the engine has armed it.
  void stop_if_armed(uint32_t stop);
  // The lanes of the warp that are neither here nor gone.
  Value* lanes_elsewhere();

 private:
  using Masks = std::map<ir::BlockId, Value*>;

  void begin_function();
  void jump(ir::BlockId target);
  void diverge(const ir::Block& block);
  void turn_loop(ir::BlockId header);
  void write_phis(ir::BlockId target, Value* lanes);
  Masks pending_masks();
  void dispatch(const Masks& masks, ir::BlockId certain);
  void enter(ir::BlockId target, const Masks& masks);
  void stop(uint32_t number);
  void resume(uint32_t number);
  Value* pending_slot(size_t index);

  Emitter& e_;
  Values& values_;
  const analysis::Plan& plan_;
  const analysis::Divergence& divergence_;
  ir::BlockId block_ = 0;
  std::vector<BasicBlock*> starts_;
  std::vector<Value*> lanes_at_;  // by block: a variable for the lanes that stand there
  Value* budget_;
  Value* all_stops_;
  Value* any_stop_;
  llvm::SwitchInst* resumption_ = nullptr;
  BasicBlock* exit_;
  BasicBlock* next_warp_;
};

}  // namespace gridlock::codegen
