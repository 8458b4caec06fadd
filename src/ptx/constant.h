// Literals and constant expressions.
#pragma once

#include <cstdint>

#include "ptx/body.h"
#include "ptx/lexer.h"

namespace gridlock::ptx {

// An operand of kind kInteger, kSingle or kDouble.
Operand parse_constant(Lexer& lexer);
uint64_t parse_integer(Lexer& lexer);
// One literal with no operators, below 2^32.
uint32_t parse_count(Lexer& lexer);
// What follows a name: `+ 8`, `- 4`, or nothing.
uint64_t parse_offset(Lexer& lexer);

// The bits of such an operand as a value of `type`.
uint64_t constant_bits(const Operand& constant, Type type);

}  // namespace gridlock::ptx
