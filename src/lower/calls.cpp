#include "lower/calls.h"

#include <fmt/core.h>

#include "lower/arguments.h"
#include "lower/emit.h"
#include "lower/externals.h"
#include "lower/shared_body.h"
#include "support/error.h"

namespace gridlock::lower {
namespace {

using isa::Value;

// Two .param variables need no copy between them: the callee's is the caller's.
bool share_home(FunctionCopy& caller, const ptx::Operand& given, FunctionCopy& callee, const ptx::Operand& declared) {
  if (given.kind != ptx::Operand::Kind::kVariable || declared.kind != ptx::Operand::Kind::kVariable) return false;
  callee.set_home(declared.index, caller.home_of(given.index));
  return true;
}

void call_inline(FunctionCopy& caller, const ptx::Statement& statement, const ptx::ReachedFunction& target) {
  const ptx::Call call(statement);
  const ptx::Function& function = *target.function;
  FunctionCopy callee(caller.kernel(), target, caller.users_lines(statement));
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const ptx::Operand& parameter = target.body.parameters[index];
    if (share_home(caller, call.arguments[index], callee, parameter)) continue;
    write_argument(callee, parameter, read_argument(caller, call.arguments[index], function.parameters[index]));
  }
  std::vector<size_t> copied_results;
  for (size_t index = 0; index < call.results.size(); ++index) {
    if (!share_home(caller, call.results[index], callee, target.body.results[index])) copied_results.push_back(index);
  }

  const ir::PositionId position = caller.builder().position();
  callee.lower();
  caller.builder().set_position(position);
  if (!is_reachable(caller.builder())) return;
  for (const size_t index : copied_results) {
    write_argument(caller, call.results[index],
                   read_argument(callee, target.body.results[index], function.results[index]));
  }
}

void call_defined(FunctionCopy& caller, const ptx::Statement& statement, const ptx::Function& function) {
  KernelLowering& kernel = caller.kernel();
  const ptx::ReachedFunction& target = kernel.reach().reached(function);
  if (kernel.plan().is_shared(target)) return kernel.shared_body(target).call_from(caller, ptx::Call(statement));
  call_inline(caller, statement, target);
}

void call_external(FunctionCopy& caller, const ptx::Call& call, const ptx::Function& function) {
  const External external = find_external(function);
  isa::Values arguments;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    const isa::Values pieces = read_argument(caller, call.arguments[index], function.parameters[index]);
    arguments.insert(arguments.end(), pieces.begin(), pieces.end());
  }
  const isa::Values results = external.lower(caller, arguments);
  if (!call.results.empty()) write_argument(caller, call.results[0], results);
}

void call_direct(FunctionCopy& caller, const ptx::Statement& statement) {
  const ptx::Call call(statement);
  const ptx::Function* function =
      caller.kernel().program().resolve(caller.function().function->module, call.target->name).function;
  if (function == nullptr || function->is_kernel) {
    throw InputError(fmt::format("`{}` is not a declared device function", call.target->name));
  }
  if (!call.fits(caller.function().body, *function)) {
    throw InputError(fmt::format("the arguments or results do not fit the declaration of `{}`", function->name));
  }
  if (function->body.empty()) return call_external(caller, call, *function);
  call_defined(caller, statement, *function);
}

// Compares the pointer with each function that it may hold.
void call_indirect(FunctionCopy& caller, const ptx::Statement& statement) {
  const ptx::Call call(statement);
  ir::Builder& builder = caller.builder();
  const Value pointer = isa::Operand(caller, call.target, isa::Type::kU64).read();
  const ir::BlockId after = builder.kernel().new_block();
  for (const ptx::Function* function : caller.kernel().reach().candidates(caller.function().body, call)) {
    const ir::BlockId found = builder.kernel().new_block();
    const ir::BlockId next = builder.kernel().new_block();
    builder.branch((pointer == function->address).id(), found, next);
    builder.move_to(found);
    call_defined(caller, statement, *function);
    fall_into(builder, after);
    builder.move_to(next);
  }
  builder.call({"bad_call", abi::Effect::kTrap}, {pointer.id()}, {});
  builder.move_to(after);
}

}  // namespace

void lower_call(FunctionCopy& caller, const ptx::Statement& statement) {
  if (ptx::Call(statement).is_indirect()) return call_indirect(caller, statement);
  call_direct(caller, statement);
}

}  // namespace gridlock::lower
