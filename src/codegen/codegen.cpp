#include "codegen/codegen.h"

#include <lld/Common/Driver.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "codegen/kernel.h"
#include "support/error.h"
#include "support/files.h"

LLD_HAS_DRIVER(elf)

namespace gridlock::codegen {
namespace {

// Compile time grows faster than size, so larger kernels get less optimisation.
struct Tier {
  size_t most_instructions;
  const char* passes;
  llvm::CodeGenOptLevel level;
  bool hoists;  // constants that leave the loop over warps are live everywhere, which slows the register allocator
};
constexpr Tier kTiers[] = {
    {1500, "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),early-cse<memssa>,adce",
     llvm::CodeGenOptLevel::Default, true},
    {SIZE_MAX, "sroa,early-cse,simplifycfg,adce", llvm::CodeGenOptLevel::Less, false},
};

const Tier& tier_for(const ir::Kernel& kernel) {
  size_t size = 0;
  for (const ir::Block& block : kernel.blocks) size += block.instructions.size();
  return *std::ranges::find_if(kTiers, [&](const Tier& tier) { return size <= tier.most_instructions; });
}

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& cpu, llvm::CodeGenOptLevel level) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::SubtargetFeatures features;
  if (cpu.empty()) {
    for (const auto& [name, present] : llvm::sys::getHostCPUFeatures()) features.AddFeature(name, present);
  }
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw Unsupported(error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, cpu.empty() ? llvm::sys::getHostCPUName() : cpu, features.getString(),
                                  options, llvm::Reloc::PIC_, {}, level));
}

class Compilation {
 public:
  Compilation(const ir::Kernel& kernel, const abi::Variant& variant, bool for_debugger = false)
      : tier_(tier_for(kernel)), machine_(make_machine(variant.cpu, tier_.level)), module_(kernel.name, context_) {
    module_.setTargetTriple(machine_->getTargetTriple());
    module_.setDataLayout(machine_->createDataLayout());
    const auto has = [&](const char* features) {
      return machine_->getTargetTriple().isX86() && machine_->getMCSubtargetInfo()->checkFeatures(features);
    };
    const VectorUnit unit{.avx2 = has("+avx2"), .avx512 = has("+avx512f") && has("+avx512bw") && has("+avx512vl")};
    llvm::Function& entry = emit_kernel(module_, analysis::Plan(kernel, variant.analysed, variant.preemptible), unit,
                                        variant, for_debugger);
    if (llvm::verifyFunction(entry, &llvm::errs())) throw std::logic_error("malformed LLVM IR");
    optimise(entry);
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    llvm::raw_string_ostream(text) << *module_.getFunction(abi::kEntrySymbol);
    return text;
  }

  std::string object() {
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream stream(bytes);
    llvm::cl::getRegisteredOptions()["disable-machine-licm"]->addOccurrence(0, "", tier_.hoists ? "false" : "true");
    llvm::legacy::PassManager passes;
    machine_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
    passes.run(module_);
    return std::string(bytes);
  }

 private:
  void optimise(llvm::Function& entry) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager call_graphs;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine_.get());
    builder.registerModuleAnalyses(modules);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graphs, modules);
    llvm::FunctionPassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, tier_.passes));
    passes.run(entry, functions);
  }

  const Tier& tier_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::LLVMContext context_;
  llvm::Module module_;
};

}  // namespace

void compile(const ir::Kernel& kernel, const abi::Variant& variant, bool for_debugger) {
  const Descriptor object = memory_file();
  if (!object.write_all(Compilation(kernel, variant, for_debugger).object())) throw std::bad_alloc();
  const std::string input = object.path();
  std::string errors;
  llvm::raw_string_ostream stream(errors);
  const char* const command[] = {"ld.lld", "-shared", "--eh-frame-hdr", "--threads=1", input.c_str(), "-o", "-"};
  if (lld::lldMain(command, llvm::outs(), stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0) throw InputError(errors);
}

std::string llvm_text(const ir::Kernel& kernel, const abi::Variant& variant) {
  return Compilation(kernel, variant).text();
}

}  // namespace gridlock::codegen
