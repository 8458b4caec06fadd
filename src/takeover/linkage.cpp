#include "takeover/linkage.h"

namespace gridlock::takeover {

Linkage linkage_of(const binary::Elf& elf) {
  constexpr std::string_view kInEveryRuntime = "__cudaRegisterFatBinary";
  const auto dynamic = elf.symbols(".dynsym").find(kInEveryRuntime);
  if (dynamic && !binary::is_defined_function(*dynamic)) return Linkage::kNoneOrShared;
  const auto symbol = elf.symbols(".symtab").find(kInEveryRuntime);
  if (symbol && binary::is_defined_function(*symbol)) return Linkage::kStatic;
  if (dynamic) return Linkage::kIsRuntime;
  return elf.find(".nvFatBinSegment") != nullptr ? Linkage::kStripped : Linkage::kNoneOrShared;
}

std::string explain_stripped(std::string_view program) {
  return std::string(program) +
         " has a static CUDA runtime and is stripped, so gridlock cannot find the runtime's entry points. Link it "
         "again without -s or strip, or with nvcc -cudart shared (CMake: -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)";
}

}  // namespace gridlock::takeover
