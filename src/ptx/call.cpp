#include "ptx/call.h"

#include <algorithm>

#include "support/error.h"

namespace gridlock::ptx {

Call::Call(const Statement& statement) {
  for (const Operand& operand : statement.operands) {
    if (operand.kind == Operand::Kind::kList) {
      (target == nullptr ? results : arguments) = operand.parts;
    } else if (target == nullptr) {
      target = &operand;
    }
  }
  if (target == nullptr) throw InputError("this call names no function");
}

bool Call::fits(const Body& caller, const Function& callee) const {
  const auto same_size = [&](const Operand& given, const Variable& declared) {
    if (given.kind == Operand::Kind::kVariable) return caller.variables[given.index].bytes == declared.bytes;
    return given.kind != Operand::Kind::kRegister || bytes(caller.registers[given.index]) == declared.bytes;
  };
  return std::ranges::equal(results, callee.results, same_size) &&
         std::ranges::equal(arguments, callee.parameters, same_size);
}

}  // namespace gridlock::ptx
