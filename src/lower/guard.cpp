#include "lower/guard.h"

#include <algorithm>

#include "lower/emit.h"

namespace gridlock::lower {
namespace {

bool touches_only_registers(const ir::Instruction& instruction) {
  return ir::is_pure(instruction.op) || instruction.op == ir::Op::kGetRegister ||
         instruction.op == ir::Op::kSetRegister;
}

}  // namespace

Guard::Guard(isa::Value predicate)
    : builder_(predicate.builder()),
      predicate_(predicate.id()),
      before_(builder_.block()),
      guarded_(builder_.kernel().new_block()),
      position_(builder_.position()) {
  builder_.move_to(guarded_);
}

void Guard::close() const {
  ir::Kernel& kernel = builder_.kernel();
  ir::Block& block = kernel.blocks[guarded_];
  builder_.set_position(position_);
  if (builder_.block() == guarded_ && std::ranges::all_of(block.instructions, touches_only_registers)) {
    return replace_with_selects();
  }

  // A guarded jump needs no block of its own, which can then hold what follows.
  const bool only_jumps = block.instructions.empty() && block.successors.size() == 1 && !is_reachable(builder_);
  const ir::BlockId taken = only_jumps ? std::exchange(block.successors, {})[0] : guarded_;
  const ir::BlockId after = only_jumps ? guarded_ : kernel.new_block();
  fall_into(builder_, after);
  builder_.move_to(before_);
  builder_.branch(predicate_, taken, after);
  builder_.move_to(after);
}

void Guard::replace_with_selects() const {
  ir::Kernel& kernel = builder_.kernel();
  std::vector<ir::Instruction> instructions = std::exchange(kernel.blocks[guarded_].instructions, {});
  if (guarded_ == kernel.blocks.size() - 1) kernel.blocks.pop_back();
  builder_.move_to(before_);
  for (ir::Instruction& instruction : instructions) {
    if (instruction.op == ir::Op::kSetRegister) {
      ir::ValueId& value = instruction.operands[0];
      value = builder_.emit(ir::Op::kSelect, builder_.type(value),
                            {predicate_, value, builder_.get(instruction.immediate)});
    }
    kernel.blocks[before_].instructions.push_back(std::move(instruction));
  }
}

}  // namespace gridlock::lower
