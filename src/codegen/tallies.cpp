#include "codegen/tallies.h"

namespace gridlock::codegen {

void emit_tally(Emitter& emitter, Values& values, uint32_t site, const ir::Instruction& instruction) {
  Emitter& e = emitter;
  Value* tally = e.at(e.context_pointer(offsetof(abi::Context, tallies)), site * sizeof(abi::Tally));
  const auto add = [&](size_t field, Value* amount) {
    Value* sum = e.CreateAdd(e.CreateLoad(e.getInt64Ty(), e.at(tally, field)), amount);
    e.CreateStore(sum, e.at(tally, field));
    return sum;
  };
  if (instruction.op == ir::Op::kMark || instruction.op == ir::Op::kAtomic) {
    Value* lanes = e.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, e.active);
    add(offsetof(abi::Tally, lanes), e.CreateZExt(lanes, e.getInt64Ty()));
  }
  BasicBlock* due = e.new_block("due");
  e.expect(e.CreateIsNotNeg(add(offsetof(abi::Tally, left), e.getInt64(-1))), due);
  BasicBlock* next = e.GetInsertBlock();
  e.SetInsertPoint(due);
  if (is_access(instruction.op))
    values.aside([&] { e.store_row(e.context_row(0), values.vector(instruction.operands[0])); });
  e.tell_counter(site);
  e.CreateBr(next);
  e.SetInsertPoint(next);
}

}  // namespace gridlock::codegen
