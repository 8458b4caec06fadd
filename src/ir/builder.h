#pragma once

#include <span>

#include "ir/ir.h"

namespace gridlock::ir {

// Appends instructions to a block. A value may be used wherever its definition dominates; anything else goes through
// a register. The passes fold constants and drop what is unused, so callers need not.
class Builder {
 public:
  explicit Builder(Kernel& kernel, BlockId block = 0) : kernel_(kernel), block_(block) {}

  [[nodiscard]] Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Type type(ValueId value) const { return kernel_.types[value]; }
  [[nodiscard]] BlockId block() const { return block_; }
  void move_to(BlockId block) { block_ = block; }
  [[nodiscard]] PositionId position() const { return position_; }
  void set_position(PositionId position) { position_ = position; }

  // Any instruction; returns its new results.
  Values append(Instruction instruction, std::span<const Type> results);
  // An instruction with one result.
  ValueId emit(Op op, Type result, Values operands, uint64_t immediate = 0);
  // One whose result has the type of its operands.
  ValueId binary(Op op, ValueId left, ValueId right) { return emit(op, type(left), {left, right}); }

  ValueId constant(Type type, uint64_t value);
  ValueId special(Special which) { return emit(Op::kSpecial, Type::k32, {}, static_cast<uint64_t>(which)); }
  // Truncates or extends, or returns `value` if it has that type.
  ValueId resize(ValueId value, Type to, bool is_signed = false);
  ValueId to_generic(abi::Space space, ValueId address);
  ValueId from_generic(abi::Space space, ValueId address);

  ValueId get(RegisterId source) { return emit(Op::kGetRegister, kernel_.registers[source], {}, source); }
  void set(RegisterId target, ValueId value);

  Values load(abi::Access access, ValueId address, Type element, unsigned count);
  void store(abi::Access access, ValueId address, const Values& values);
  Values call(const ServiceUse& service, Values operands, std::span<const Type> results);

  void jump(BlockId target);
  void branch(ValueId condition, BlockId if_true, BlockId if_false);

 private:
  Kernel& kernel_;
  BlockId block_;
  PositionId position_ = 0;
};

}  // namespace gridlock::ir
