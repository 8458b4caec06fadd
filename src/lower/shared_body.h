// The one copy of a function that is not inlined. A call pushes a frame and branches in; a return branches back to the
// call that the frame names.
#pragma once

#include <vector>

#include "lower/function_copy.h"
#include "ptx/call.h"

namespace gridlock::lower {

class SharedBody {
 public:
  SharedBody(KernelLowering& kernel, const ptx::ReachedFunction& function);

  [[nodiscard]] const ptx::ReachedFunction& function() const { return copy_.function(); }

  void call_from(FunctionCopy& caller, const ptx::Call& call);
  void lower();
  // Once every body has been lowered.
  void finish();

 private:
  // Blocks around a call from this body that may enter it again. What they move is known only in `finish`.
  struct Reentry {
    ir::BlockId save;
    ir::BlockId saved;
    ir::BlockId restore;
    ir::BlockId restored;
    ir::PositionId position;
  };

  uint32_t add_to_frame(const ptx::Variable& variable);
  uint32_t slot_for(const ptx::Operand& operand, const ptx::Variable& declared);
  void push_frame(std::span<const isa::Values> arguments);
  std::vector<isa::Values> pop_frame();
  Reentry begin_reentry();
  void end_reentry(Reentry reentry);
  [[nodiscard]] std::vector<ir::RegisterId> registers_to_keep() const;
  void fill(const Reentry& reentry, std::span<const ir::RegisterId> kept);

  KernelLowering& kernel_;
  ir::Builder& builder_;
  FunctionCopy copy_;
  ir::RegisterId frame_;  // the local address of the innermost call's frame
  ir::BlockId entry_;
  ir::BlockId exit_ = ir::kNone;
  ir::PositionId exit_position_ = 0;
  ir::BlockId first_block_ = 0;  // the body's others are these, up to `end_block_`
  ir::BlockId end_block_ = 0;
  uint32_t frame_bytes_;
  uint32_t frame_alignment_;
  std::vector<uint32_t> parameter_slots_;
  std::vector<uint32_t> result_slots_;
  std::vector<ir::BlockId> returns_;  // by the number of the call
  std::vector<Reentry> reentries_;
};

}  // namespace gridlock::lower
