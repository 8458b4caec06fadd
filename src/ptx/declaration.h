// Declarations of variables, parameters and registers: `.shared .align 4 .b8` and then `tile[1024]`.
#pragma once

#include "ptx/lexer.h"
#include "ptx/module.h"

namespace gridlock::ptx {

bool at_state_space(const Lexer& lexer);

// Everything before the name.
Variable parse_qualifiers(Lexer& lexer);
// A name, its array extents and any initialiser, added to what parse_qualifiers gave.
Variable parse_declarator(Lexer& lexer, Variable qualifiers);

// Passes over `(...)`.
void skip_parentheses(Lexer& lexer);
// Passes over everything up to and including the next `;`.
void skip_statement(Lexer& lexer);

}  // namespace gridlock::ptx
