#include "codegen/debug_info.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include <algorithm>

namespace gridlock::codegen {
namespace {

constexpr unsigned kWordBits = 32;

bool is_in_source(const SourceLine& where) { return !where.file.empty() && where.ptx.empty(); }

}  // namespace

DebugInfo::DebugInfo(Emitter& emitter, const ir::Kernel& kernel)
    : e_(emitter), kernel_(kernel), builder_(*emitter.GetInsertBlock()->getModule()) {
  const auto first = std::ranges::find_if(kernel.positions, is_in_source, &ir::Position::where);
  llvm::DIFile* file = file_named(first == kernel.positions.end() ? "kernel.ptx" : first->where.file);
  builder_.createCompileUnit(llvm::dwarf::DW_LANG_C11, file, "gridlock", true, "", 0);
  function_ = builder_.createFunction(file, llvm::demangle(kernel.name), "", file, 0,
                                      builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), 0,
                                      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  e_.GetInsertBlock()->getParent()->setSubprogram(function_);
  e_.GetInsertBlock()->getModule()->addModuleFlag(llvm::Module::Warning, "Debug Info Version",
                                                  llvm::DEBUG_METADATA_VERSION);

  llvm::DIType* word = builder_.createBasicType("unsigned int", kWordBits, llvm::dwarf::DW_ATE_unsigned);
  llvm::SmallVector<llvm::Metadata*> members;
  for (const char* name : {"x", "y", "z"}) {
    members.push_back(builder_.createMemberType(file, name, file, 0, kWordBits, kWordBits, members.size() * kWordBits,
                                                llvm::DINode::FlagZero, word));
  }
  block_index_ = declare("blockIdx",
                         builder_.createStructType(file, "uint3", file, 0, members.size() * kWordBits, kWordBits,
                                                   llvm::DINode::FlagZero, nullptr, builder_.getOrCreateArray(members)),
                         members.size());
  warp_ = declare("warp", word, 1);
  lanes_ = declare("lanes", word, 1);
}

llvm::DIFile* DebugInfo::file_named(const std::string& path) { return builder_.createFile(path, ""); }

llvm::DILocation* DebugInfo::nowhere() { return llvm::DILocation::get(e_.getContext(), 0, 0, function_); }

Value* DebugInfo::declare(const char* name, llvm::DIType* type, unsigned words) {
  llvm::AllocaInst* storage = e_.variable(llvm::ArrayType::get(e_.getInt32Ty(), words));
  builder_.insertDeclare(storage, builder_.createAutoVariable(function_, name, function_->getFile(), 0, type),
                         builder_.createExpression(), nowhere(), std::next(storage->getIterator()));
  return storage;
}

// The stores are volatile, since only the debugger reads them.
void DebugInfo::store_variables() {
  e_.SetCurrentDebugLocation(nowhere());
  // In one store, or LLVM would split the variable into pieces, which gdb 13 cannot read.
  Value* index = llvm::PoisonValue::get(Emitter::vector_type(e_.getInt32Ty(), 3));
  uint64_t element = 0;
  for (const abi::Special axis : {abi::Special::kBlockX, abi::Special::kBlockY, abi::Special::kBlockZ})
    index = e_.CreateInsertElement(index, e_.special(axis), element++);
  e_.CreateAlignedStore(index, block_index_, llvm::Align(sizeof(uint32_t)), true);
  e_.CreateStore(e_.warp, warp_, true);
  e_.CreateStore(e_.active, lanes_, true);
}

void DebugInfo::before(const ir::Instruction& instruction) {
  // These may stand far from the line that they came from.
  if (instruction.op == ir::Op::kPhi || (is_pure(instruction.op) && instruction.operands.empty())) return;
  const SourceLine& where = kernel_.positions[instruction.position].where;
  if (!is_in_source(where) || (line_ != nullptr && line_->line == where.line && line_->file == where.file)) return;
  store_variables();
  line_ = &where;
  llvm::DIScope*& scope = scopes_[where.file];
  if (scope == nullptr) scope = builder_.createLexicalBlockFile(function_, file_named(where.file));
  // Each line gets one instruction that stays where it is. Any other might be moved, or run for no lane.
  e_.SetCurrentDebugLocation(llvm::DILocation::get(e_.getContext(), where.line, 0, scope));
  e_.CreateStore(e_.warp, warp_, true);
  e_.SetCurrentDebugLocation(nowhere());
  e_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent, llvm::SyncScope::SingleThread);
}

}  // namespace gridlock::codegen
