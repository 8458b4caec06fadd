#include "takeover/exports.h"

namespace gridlock::takeover {

// CUDA 13's names are the defaults, and CUDA 12's are hidden versions. What is not implemented is weak.
Exports::Exports(const binary::Elf& library, bool cuda12) {
  constexpr uint16_t kHiddenVersion = 0x8000;
  const binary::Elf::Symbols symbols = library.symbols(".dynsym");
  const std::string_view versions = library.contents(".gnu.version");
  for (size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym symbol = symbols[index];
    const bool is_old = (binary::read_at<uint16_t>(versions, index * sizeof(uint16_t)) & kHiddenVersion) != 0;
    if (!binary::is_defined_function(symbol) || (is_old && !cuda12)) continue;
    Function& function = functions_.try_emplace(symbols.name_of(symbol), Function{symbol.st_value, true}).first->second;
    if (is_old) function.offset = symbol.st_value;
    if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK) function.implemented = false;
  }
}

std::optional<Exports::Function> Exports::find(std::string_view name) const {
  const auto found = functions_.find(name);
  return found != functions_.end() ? std::optional(found->second) : std::nullopt;
}

bool uses_cuda12(const binary::Elf& elf) {
  constexpr std::string_view kRemovedInCuda13 = "cudaSetDoubleForHost";
  return elf.symbols(".symtab").find(kRemovedInCuda13) ||
         elf.contents(".dynstr").find("libcudart.so.12") != std::string_view::npos;
}

}  // namespace gridlock::takeover
