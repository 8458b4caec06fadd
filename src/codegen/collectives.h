#pragma once

#include "codegen/flow.h"

namespace gridlock::codegen {

// Instructions that involve other lanes, other warps or the engine.
class Collectives {
 public:
  Collectives(Emitter& emitter, Values& values, Flow& flow, const analysis::Plan& plan)
      : e_(emitter), values_(values), flow_(flow), plan_(plan) {}

  void emit(const ir::Instruction& instruction);

 private:
  void meet(const ir::Instruction& instruction);
  void require_own_lanes(const ir::Instruction& meeting);
  std::vector<Parts> meet_here(const ir::Instruction& meeting);
  std::vector<Parts> meet_through_engine(const ir::Instruction& meeting, uint32_t stop);
  Value* names_any(ir::ValueId members, Value* lanes);
  Value* present_values(const ir::Instruction& read);
  void read_lane(const ir::Instruction& instruction);
  Value* permute(Value* vector, Value* lanes);
  void barrier(const ir::Instruction& instruction);
  void call(const ir::Instruction& instruction);
  void fence(const ir::Instruction& instruction);
  void tell_of_meeting(const ir::Instruction& meeting);
  void define_uniform(ir::ValueId result, Value* value);

  Emitter& e_;
  Values& values_;
  Flow& flow_;
  const analysis::Plan& plan_;
};

}  // namespace gridlock::codegen
