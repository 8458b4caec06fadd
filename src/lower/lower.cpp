#include "lower/lower.h"

#include <fmt/core.h>

#include "lower/kernel_lowering.h"
#include "support/error.h"

namespace gridlock::lower {

ir::Kernel lower_kernel(std::span<const std::shared_ptr<const std::string>> ptx_modules, std::string_view kernel,
                        Dim3 block_size, Wishes wishes) {
  const ptx::Program program(ptx_modules);
  const ptx::Function* function = program.find_kernel(kernel);
  if (function == nullptr) throw InputError(fmt::format("the PTX has no kernel named `{}`", kernel));
  return KernelLowering(program, *function, block_size).lower(wishes);
}

}  // namespace gridlock::lower
