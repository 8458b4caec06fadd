#pragma once

#include <span>

#include "ptx/body.h"

namespace gridlock::ptx {

// The operands of `call (results), target, (arguments), prototype`.
struct Call {
  // Throws InputError if the statement names no target.
  explicit Call(const Statement& statement);

  [[nodiscard]] bool is_indirect() const { return target->kind != Operand::Kind::kSymbol; }
  // Whether the results and arguments, declared in `caller`, are as many and as large as those of `callee`.
  [[nodiscard]] bool fits(const Body& caller, const Function& callee) const;

  std::span<const Operand> results;
  const Operand* target = nullptr;
  std::span<const Operand> arguments;
};

}  // namespace gridlock::ptx
