#include <algorithm>
#include <tuple>

#include "analysis/loops.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace gridlock::passes {
namespace {

using namespace ir;

// Libraries pause for less than this before they poll, which is not worth parking a block for.
constexpr uint64_t kShortestWait = 5000;
// The engine holds a loop back once it has seen it make the same turn twice.
constexpr uint64_t kTurns = 3;

}  // namespace

// Time passes for a warp only at the back edge of a polling loop. So a long sleep outside any loop gets one of its own,
// in which the others catch up with it.
void wait_out_long_sleeps(Kernel& kernel) {
  const analysis::Loops loops(kernel);
  const auto sleeps = [&](const Instruction& instruction) {
    return instruction.op == Op::kCall && kernel.services[instruction.immediate].effect == abi::Effect::kSleep;
  };
  for (BlockId first = 0, count = kernel.blocks.size(); first < count; ++first) {
    for (BlockId block = first; loops.innermost(first) == kNone;) {
      auto& instructions = kernel.blocks[block].instructions;
      const auto found = std::ranges::find_if(instructions, sleeps);
      if (found == instructions.end()) break;
      const auto [duration, service, position] = std::tuple(found->operands[0], found->immediate, found->position);
      Block rest = kernel.blocks[block];
      rest.instructions.assign(found + 1, instructions.end());
      instructions.erase(found + 1, instructions.end());
      const BlockId after = kernel.new_block();
      const BlockId loop = kernel.new_block();
      kernel.blocks[after] = std::move(rest);

      Builder builder(kernel, block);
      builder.set_position(position);
      const auto is_below = [&](ValueId value, uint64_t limit) {
        return builder.emit(Op::kLessUnsigned, Type::kPredicate, {value, builder.constant(builder.type(value), limit)});
      };
      const RegisterId turn = kernel.new_register(Type::k32);
      builder.branch(is_below(duration, kShortestWait), after, loop);
      builder.move_to(loop);
      builder.call(ServiceUse(kernel.services[service]), {builder.constant(Type::k32, 0)}, {});
      builder.set(turn, builder.binary(Op::kAdd, builder.get(turn), builder.constant(Type::k32, 1)));
      builder.branch(is_below(builder.get(turn), kTurns), loop, after);
      block = after;
    }
  }
}

}  // namespace gridlock::passes
