#pragma once

#include "lower/lower.h"
#include "ptx/source.h"

namespace gridlock::lower {

// Lowers a kernel with these statements, in which %r0 holds the kernel's argument. They start on line 3 if
// `declarations` is one line.
inline ir::Kernel lowered(const std::string& statements, const std::string& declarations = "") {
  const ptx::Text text = ptx::module_text(
      declarations + ".entry k(.param .u32 argument) { .reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .pred %p<9>;" +
      "ld.param.u32 %r0, [argument];\n" + statements + "\n}");
  return lower_kernel({&text, 1}, "k", {64, 2, 1});
}

}  // namespace gridlock::lower
