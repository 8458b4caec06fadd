#pragma once

#include <span>

#include "analysis/definitions.h"
#include "analysis/sites.h"

namespace gridlock::analysis {

// Guesses whether a loop is written to wait, and sets its `polls` and `cooperates`. A wrong guess costs time, or lets
// a bounded wait run out early; no proof rests on it. `deciding`: the sites that its exits and barriers depend on.
void recognise_polling(abi::Loop& described, std::span<const uint32_t> deciding, const ir::Kernel& kernel,
                       const Definitions& definitions, const Sites& sites, const Loops& loops, LoopId id);

}  // namespace gridlock::analysis
