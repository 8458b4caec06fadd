#pragma once

#include <vector>

#include "abi/kernel_image.h"
#include "analysis/sites.h"

namespace gridlock::analysis {

// Fills in Site::used and Site::copied for every load.
void mark_load_uses(const ir::Kernel& kernel, const Sites& numbers, std::vector<abi::Site>& sites);

}  // namespace gridlock::analysis
