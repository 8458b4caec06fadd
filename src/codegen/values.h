#pragma once

#include <vector>

#include "analysis/plan.h"
#include "codegen/emitter.h"

namespace gridlock::codegen {

// One vector for a varying value; otherwise the base of each group of lanes.
using Parts = llvm::SmallVector<Value*, 4>;

// Knows where each IR value is, and hands it out in the form that a use needs.
class Values {
 public:
  Values(Emitter& emitter, const analysis::Plan& plan);

  [[nodiscard]] const analysis::Shape& shape(ir::ValueId value) const { return plan_.divergence.shape(value); }
  [[nodiscard]] llvm::Type* type(ir::ValueId value) const { return e_.scalar_type(plan_.kernel.types[value]); }

  // Whether it can be used where the IR does not use it.
  [[nodiscard]] bool is_at_hand(ir::ValueId value) const {
    return !known_[value].parts.empty() || plan_.definitions.is_leaf(value);
  }

  Value* vector(ir::ValueId value);
  // One lane of a value that is not varying.
  Value* lane(ir::ValueId value, unsigned index);
  // Its value in the last active lane, which is the one that stays when the engine stores all to one place.
  Value* scalar(ir::ValueId value);
  // Its parts, as a value of `wanted` shape has them.
  Parts as_shape(ir::ValueId value, const analysis::Shape& wanted);
  // Whether a kAffineUnlessWrapped value is affine this time.
  Value* did_not_wrap(ir::ValueId value);
  // A result that the engine left in a row.
  Parts from_row(ir::ValueId result, Value* row);
  // Hands the instruction's operands to the engine, and returns its results. `first` stands in for the first.
  std::vector<Parts> ask_engine(const ir::Instruction& instruction, Value* first = nullptr);

  void compute(const ir::Instruction& pure);
  void define(ir::ValueId value, Parts parts);

  // A phi is written on each edge into its block.
  Parts load(ir::ValueId value) { return load(value, home(value)); }
  void store(ir::ValueId value, const Parts& parts) { store(parts, home(value)); }
  void clear(ir::ValueId phi);
  // Copies a loop's phi to or from its slot in the frame, unless it lives there.
  void save(ir::ValueId phi);
  void restore(ir::ValueId phi);

  // Forgets what is in registers: at the start of a block, and after a stop.
  void forget() { forget_since(0); }
  // Emits code off the main path, whose values are not available afterwards.
  void aside(llvm::function_ref<void()> emit);
  // Tells LLVM that no variable carries anything from one warp to the next.
  void discard_variables();

 private:
  struct Known {
    Parts parts;
    Value* vector = nullptr;
  };

  const Parts& parts(ir::ValueId value);
  Value* leaf(const ir::Instruction& instruction, llvm::Type* type);
  Value* apply(const ir::Instruction& pure, llvm::function_ref<Value*(ir::ValueId)> operand);
  Value* home(ir::ValueId value);
  [[nodiscard]] llvm::Type* part_type(ir::ValueId value) const;
  Parts load(ir::ValueId value, Value* from);
  void store(const Parts& parts, Value* to);
  void forget_since(size_t count);

  Emitter& e_;
  const analysis::Plan& plan_;
  std::vector<llvm::AllocaInst*> variables_;  // of values that outlive their block, but no stop
  std::vector<Known> known_;
  std::vector<std::pair<ir::ValueId, bool>> learnt_;  // the value, and whether it was the vector
};

// Ends the block `other` and the current one in a new block, and returns whichever results came there.
std::vector<Parts> join_paths(Emitter& e, BasicBlock* other, std::vector<Parts> from_other,
                              const std::vector<Parts>& from_here);

// The least and the greatest of some offsets.
std::pair<int64_t, int64_t> extremes(std::span<const int64_t> offsets);

}  // namespace gridlock::codegen
