// Functions that the driver supplies to every program.
#pragma once

#include "isa/context.h"

namespace gridlock::lower {

struct External {
  std::string_view name;
  size_t parameters;
  size_t results;
  isa::Values (*lower)(isa::Context& context, const isa::Values& arguments);
};

// Throws Unsupported if gridlock supplies no function that fits `declaration`.
const External& find_external(const ptx::Function& declaration);

}  // namespace gridlock::lower
