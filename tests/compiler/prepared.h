#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "analysis/plan.h"
#include "lower/lower.h"
#include "passes/passes.h"
#include "ptx/source.h"

namespace gridlock {

// A kernel with these statements, verified after every pass. %rd0 is a global pointer, %r0 a number, %r1 and %r2 are
// threadIdx.x and .y, and `tile` is 1 KiB of shared memory.
inline ir::Kernel prepared(const std::string& statements, Dim3 block_size = {256}) {
  const ptx::Text text = ptx::module_text(
      ".entry k(.param .u64 pointer, .param .u32 number) { .reg .b32 %r<20>; .reg .b64 %rd<9>; .reg .pred %p<9>;"
      ".shared .align 16 .b8 tile[1024]; ld.param.u64 %rd0, [pointer]; ld.param.u32 %r0, [number];"
      "mov.u32 %r1, %tid.x; mov.u32 %r2, %tid.y;\n" +
      statements + "\nret; }");
  ir::Kernel kernel = lower::lower_kernel({&text, 1}, "k", block_size);
  passes::prepare(kernel, [](std::string_view /*pass*/, const ir::Kernel& after) { passes::verify(after); });
  return kernel;
}

inline std::vector<const ir::Instruction*> all_of_op(const ir::Kernel& kernel, ir::Op op) {
  std::vector<const ir::Instruction*> found;
  for (const ir::Block& block : kernel.blocks) {
    for (const ir::Instruction& instruction : block.instructions) {
      if (instruction.op == op) found.push_back(&instruction);
    }
  }
  return found;
}

}  // namespace gridlock
