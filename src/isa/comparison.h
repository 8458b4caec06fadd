#pragma once

#include "isa/operands.h"

namespace gridlock::isa {

// Whether two integers or floats stand in the relation that a modifier such as .lt or .geu names.
Value holds(const Operands& op, Value left, Value right);

}  // namespace gridlock::isa
