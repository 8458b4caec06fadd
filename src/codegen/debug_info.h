#pragma once

#include <llvm/IR/DIBuilder.h>

#include <map>

#include "codegen/emitter.h"

namespace gridlock::codegen {

// DWARF for a kernel, so that a debugger can stop at its source lines. One pass through the code runs one warp, which
// the variables blockIdx, warp and lanes name.
class DebugInfo {
 public:
  DebugInfo(Emitter& emitter, const ir::Kernel& kernel);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo() { builder_.finalize(); }

  void begin_block() { line_ = nullptr; }
  void before(const ir::Instruction& instruction);

 private:
  llvm::DIFile* file_named(const std::string& path);
  Value* declare(const char* name, llvm::DIType* type, unsigned words);
  llvm::DILocation* nowhere();
  void store_variables();

  Emitter& e_;
  const ir::Kernel& kernel_;
  llvm::DIBuilder builder_;
  llvm::DISubprogram* function_ = nullptr;
  std::map<std::string, llvm::DIScope*> scopes_;  // by file
  Value* block_index_ = nullptr;
  Value* warp_ = nullptr;
  Value* lanes_ = nullptr;
  const SourceLine* line_ = nullptr;  // of the last code in this block
};

}  // namespace gridlock::codegen
