// How compiled code refers back to the program that the user wrote.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/source_line.h"

namespace gridlock::abi {

// One PTX instruction in one inlined copy of its function.
struct Position {
  static constexpr size_t kMostCallers = 3;

  uint32_t instruction = 0;         // the same for every copy
  std::string opcode;               // "shfl.sync.bfly.b32"
  SourceLine where;                 // the innermost line that the user wrote, not one in a toolkit header
  std::vector<SourceLine> callers;  // the user's calls that lead to `where`, the nearest first
};

struct SharedVariable {
  std::string name;
  uint32_t address = 0;
  uint32_t bytes = 0;  // 0: the dynamic one
};

}  // namespace gridlock::abi
