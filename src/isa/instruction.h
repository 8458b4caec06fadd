// An instruction is defined once, as a row in its family's file. A family is listed in families.inc.
#pragma once

#include <span>
#include <string_view>

#include "isa/operands.h"

namespace gridlock::isa {

// `syntax` reads much as the PTX manual prints it: "add.{rn,rz}?.ftz?.f32 d, a, b".
//
// Modifiers follow the name. Each is a word or a {choice,of,words}, and `?` makes it optional. A program may write
// them in any order, except that types keep their order among themselves, as do state spaces and matrix layouts.
//
// Operands follow the space:
//   a          a register or a constant, of the instruction's first type
//   a:u32      of that type; `a:1` of the instruction's second type; `a:wide` of twice the first one's width
//   {a}        a vector of any length, or one value; `{a}:b32` gives its elements a type
//   [a]        an address
//   d|p        a destination and, if the program gives one, a second: a predicate unless it has a type, `d|q:u32`
//   c?         optional, anywhere in the list; `c:u32?` with a type
// Operands named d, p and q are written; all others are read.
//
// The first row whose modifiers and number of operands fit is used. `lower` need not think about a guard.
struct Instruction {
  std::string_view syntax;
  unsigned since = 10;  // the first architecture that has it: 80 for sm_80
  void (*lower)(Operands& op);
};

using Family = std::span<const Instruction>;

#define FAMILY(name) Family name##_instructions();
#include "isa/families.inc"
#undef FAMILY

}  // namespace gridlock::isa
