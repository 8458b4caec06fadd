// Which sums take a product unrounded. PTX allows that where neither names a rounding, and nvcc leaves `a - b * c` to
// the assembler. These are the choices that ptxas makes, so results have a GPU's bits.
#pragma once

#include <unordered_map>

#include "ptx/body.h"

namespace gridlock::lower {

struct FusedTerm {
  const ptx::Statement* product = nullptr;
  unsigned side = 0;  // which of the sum's two terms it is
  bool negated = false;
};

// By the `add` or `sub`.
using Fusions = std::unordered_map<const ptx::Statement*, FusedTerm>;

Fusions find_fusions(const ptx::Body& body);

}  // namespace gridlock::lower
