// From a kernel's PTX to IR.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ir/ir.h"
#include "support/dim3.h"

namespace gridlock::lower {

// As in abi::Variant.
struct Wishes {
  bool counted = false;
  uint32_t stack_limit = 0;
};

// Links the modules and lowers the kernel of that name, with everything that it calls, to registers and blocks. Some
// blocks may be unreachable. Kernel::symbols holds link names (ptx::Variable::link_name).
// Throws InputError for PTX that is not valid, and Unsupported for an instruction or function that gridlock lacks.
ir::Kernel lower_kernel(std::span<const std::shared_ptr<const std::string>> ptx_modules, std::string_view kernel,
                        Dim3 block_size, Wishes wishes = {});

}  // namespace gridlock::lower
