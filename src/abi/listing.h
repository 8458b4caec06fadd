// A kernel's PTX with every call inlined, as a profile needs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/source_line.h"

namespace gridlock::abi {

struct ListedOperand {
  enum class Kind : uint8_t {
    kRegister,  // `number`, plus `value`
    kConstant,  // `value`; also the address of a shared variable
    kUniform,   // the same for a whole block: a parameter, a global's address, %ctaid
    kVarying,   // %tid, %laneid, %clock
  };

  Kind kind = Kind::kConstant;
  bool is_address = false;  // it stands in brackets
  uint32_t number = 0;
  int64_t value = 0;
};

struct Statement {
  std::string opcode;  // "ld.global.u32"
  SourceLine where;
  std::vector<uint32_t> results;        // registers
  std::vector<ListedOperand> operands;  // without the results; a vector's elements follow each other
  std::vector<uint32_t> guard;          // its register, if it has one
  bool begins_segment = false;          // nothing branches into or out of the middle of a segment
  bool has_label = false;
  bool forbids_unrolling = false;
};

}  // namespace gridlock::abi
