// The body of one function, parsed, with every name that it declares resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/module.h"

namespace gridlock::ptx {

struct Operand {
  enum class Kind : uint8_t {
    kRegister,  // Body::registers[index], plus `value`
    kVariable,  // the address of Body::variables[index], plus `value`
    kLabel,     // Body::labels[index]
    kSymbol,    // a special register, or the address of the module's `name` plus `value`
    kInteger,
    kSingle,  // `value` is the bits of a float
    kDouble,
    kSink,     // _
    kVector,   // {parts...}
    kList,     // (parts...)
    kPair,     // parts[0]|parts[1]
    kAddress,  // [parts...]
  };

  Kind kind = Kind::kSink;
  bool negated = false;  // by ! or -
  uint32_t index = 0;
  uint64_t value = 0;
  std::string_view name;
  std::string_view selector;  // "x" of %tid.x, "b0" of %r1.b0
  std::vector<Operand> parts;
};

// A .loc directive.
struct Location {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  std::optional<uint32_t> inlined_at;  // in Body::locations
};

struct Statement {
  [[nodiscard]] std::string_view name() const { return opcode.substr(0, opcode.find_first_of(". \t\r\n")); }

  std::string_view opcode;  // "ld.global.u32"
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::string_view text;
  std::optional<uint32_t> location;  // in Body::locations
};

struct Label {
  enum class Kind : uint8_t { kCode, kBranchTargets, kCallTargets, kCallPrototype };

  Kind kind = Kind::kCode;
  uint32_t statement = 0;        // the first after it, which may be one past the last
  std::vector<Operand> targets;  // of the two kinds of list
};

struct Body {
  std::vector<Type> registers;      // those that are used
  std::vector<Variable> variables;  // in local, shared and parameter space
  // The function's results and parameters, as registers or variables.
  std::vector<Operand> results;
  std::vector<Operand> parameters;
  std::vector<Statement> statements;
  std::vector<Label> labels;  // those that are used
  std::vector<Location> locations;
  std::vector<uint32_t> not_unrolled;  // the statements that follow .pragma "nounroll"
};

// Throws as scan_module does.
Body parse_body(const Module& module, const Function& function);

}  // namespace gridlock::ptx
