#include "codegen/kernel.h"

#include "codegen/accesses.h"
#include "codegen/collectives.h"
#include "codegen/debug_info.h"
#include "codegen/tallies.h"

namespace gridlock::codegen {
namespace {

llvm::Function& declare_entry(llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* word = types.getInt32Ty();
  auto* type =
      llvm::FunctionType::get(types.getInt64Ty(), {types.getPtrTy(), types.getPtrTy(), word, word, word}, false);
  llvm::Function* entry = llvm::Function::Create(type, llvm::Function::ExternalLinkage, abi::kEntrySymbol, module);
  entry->addParamAttr(0, llvm::Attribute::NoAlias);
  entry->addParamAttr(1, llvm::Attribute::NoAlias);
  entry->setUWTableKind(llvm::UWTableKind::Sync);  // a fault unwinds through it
  entry->addFnAttr("prefer-vector-width", "512");
  entry->addFnAttr("no-builtins");
  return *entry;
}

// The engine must see what a polling loop reads, to tell waiting from working.
std::vector<bool> find_polled_sites(const abi::KernelInfo& info) {
  std::vector<bool> polled(info.sites.size());
  for (const abi::Loop& loop : info.loops) {
    if (!loop.polls) continue;
    for (const uint32_t site : loop.exits.sites) polled[site] = polled[site] || info.sites[site].observes();
  }
  return polled;
}

}  // namespace

llvm::Function& emit_kernel(llvm::Module& module, const analysis::Plan& plan, VectorUnit unit,
                            const abi::Variant& variant, bool for_debugger) {
  llvm::Function& entry = declare_entry(module);
  abi::KernelInfo info = plan.describe(variant.observed);
  const std::vector<bool> polled = find_polled_sites(info);
  const bool joins_runs = !variant.observed && !variant.preemptible && !for_debugger;
  Emitter emitter(entry, unit);
  emitter.observed = variant.observed;
  Values values(emitter, plan);
  Flow flow(emitter, values, plan);
  Collectives collectives(emitter, values, flow, plan);
  std::optional<DebugInfo> debug_info;
  if (for_debugger) debug_info.emplace(emitter, plan.kernel);
  for (ir::BlockId block = 0; block < plan.kernel.blocks.size(); ++block) {
    flow.begin_block(block);
    if (debug_info) debug_info->begin_block();
    if (block == 0 && plan.points.enabled()) flow.stop_if_armed(abi::kStartPoint);
    const auto runs =
        find_runs(plan, block, [&](const ir::Instruction& access) { return joins_runs && can_join_a_run(access); });
    for (const ir::Instruction& instruction : plan.kernel.blocks[block].instructions) {
      if (plan.points.contains(instruction)) flow.stop_if_armed(plan.frame.stop_before(instruction));
      if (debug_info) debug_info->before(instruction);
      if (is_pure(instruction.op)) {
        values.compute(instruction);
      } else if (is_access(instruction.op)) {
        const uint32_t site = plan.sites.of(instruction);
        if (variant.counted) emit_tally(emitter, values, site, instruction);
        const Run& run = *runs.at(&instruction);
        if (run.leader == &instruction) emit_accesses(emitter, values, plan, run, info.sites[site], polled[site]);
      } else if (instruction.op == ir::Op::kMark) {
        emit_tally(emitter, values, plan.sites.of(instruction), instruction);
      } else if (instruction.op != ir::Op::kPhi) {
        collectives.emit(instruction);
      }
    }
    flow.end_block();
  }

  llvm::Constant* bytes = llvm::ConstantDataArray::getString(module.getContext(), abi::serialise(info), false);
  module.insertGlobalVariable(
      new llvm::GlobalVariable(bytes->getType(), true, llvm::GlobalValue::ExternalLinkage, bytes, abi::kInfoSymbol));
  return entry;
}

}  // namespace gridlock::codegen
