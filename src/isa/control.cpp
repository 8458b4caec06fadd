// Branches, calls, and the ways in which a thread ends or pauses.
#include "isa/instruction.h"

namespace gridlock::isa {
namespace {

void trap(Operands& op) {
  op.call({"trap", abi::Effect::kTrap}, {});
  op.context().exit();
}

void without_effect(Operands& /*op*/) {}

constexpr Instruction kInstructions[] = {
    {.syntax = "bra.uni? target", .lower = [](Operands& op) { op.context().jump(op["target"].source()); }},
    {.syntax = "brx.idx.uni? a:u32, targets",
     .since = 30,
     .lower = [](Operands& op) { op.context().jump_indexed(op.a, op["targets"].source()); }},
    {.syntax = "call.uni? results?, target, arguments?, prototype?",
     .lower = [](Operands& op) { op.context().call(op.statement()); }},
    {.syntax = "ret.uni?", .lower = [](Operands& op) { op.context().return_to_caller(); }},
    {.syntax = "exit", .lower = [](Operands& op) { op.context().exit(); }},
    {.syntax = "trap", .lower = trap},
    // Without a debugger, a breakpoint ends the kernel.
    {.syntax = "brkpt", .since = 11, .lower = trap},
    {.syntax = "nanosleep.u32 a",
     .since = 70,
     .lower = [](Operands& op) { op.call({"nanosleep", abi::Effect::kSleep}, std::array{op.a}); }},
    {.syntax = "pmevent.mask? event", .lower = without_effect},
    // A dependent grid starts only once the grids before it have ended, so there is nothing left to wait for.
    {.syntax = "griddepcontrol.{launch_dependents,wait}", .since = 90, .lower = without_effect},
    // A block keeps all its registers, whichever of its warps holds them.
    {.syntax = "setmaxnreg.{inc,dec}.sync.aligned.u32 count", .since = 90, .lower = without_effect},
};

}  // namespace

Family control_instructions() { return kInstructions; }

}  // namespace gridlock::isa
