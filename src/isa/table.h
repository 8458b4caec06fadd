// Every instruction that gridlock knows.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "isa/instruction.h"
#include "isa/syntax.h"

namespace gridlock::isa {

struct Row {
  std::string_view family;
  const Instruction* instruction;
  Syntax syntax;
};

std::span<const Row> table();

// An opcode as a program wrote it, and the row that it fits.
struct Form {
  const Row* row = nullptr;
  std::vector<std::string_view> modifiers;  // these point into the opcode
  std::vector<Type> types;
};

// Throws Unsupported if no row has these modifiers, and InputError if none of those takes that many operands.
Form find_form(std::string_view opcode, size_t operands);

}  // namespace gridlock::isa
