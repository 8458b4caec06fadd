#include "takeover/linkage.h"

namespace gridlock::takeover {

Linkage linkage_of(const binary::Elf& elf) {
  constexpr std::string_view kInEveryRuntime = "__cudaRegisterFatBinary";
  const auto symbol = elf.symbols(".symtab").find(kInEveryRuntime);
  if (symbol && binary::is_defined_function(*symbol)) return Linkage::kStatic;
  const bool registers_kernels = elf.find(".nvFatBinSegment") != nullptr;
  return registers_kernels && !elf.symbols(".dynsym").find(kInEveryRuntime) ? Linkage::kStripped
                                                                            : Linkage::kNoneOrShared;
}

std::string explain_stripped(std::string_view program) {
  return std::string(program) +
         " has a static CUDA runtime and is stripped, so gridlock cannot find the runtime's entry points. Link it "
         "again without -s or strip, or with nvcc -cudart shared (CMake: -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)";
}

}  // namespace gridlock::takeover
