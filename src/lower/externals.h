// Functions that the driver supplies to every program.
#pragma once

#include <functional>

#include "isa/context.h"

namespace gridlock::lower {

struct External {
  std::string_view name;
  size_t parameters;
  size_t results;
  std::function<isa::Values(isa::Context& context, const isa::Values& arguments)> lower;
};

// Throws Unsupported if gridlock supplies no function that fits `declaration`.
External find_external(const ptx::Function& declaration);

}  // namespace gridlock::lower
