// The C++ functions that kernels call, by the names in ir::Kernel::services.
#pragma once

#include <string_view>

#include "abi/service.h"

namespace gridlock::services {

// Throws Unsupported if there is no such service.
abi::Service find(std::string_view name);

}  // namespace gridlock::services
