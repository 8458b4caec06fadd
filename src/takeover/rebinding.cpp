#include "takeover/rebinding.h"

#include <cstring>

#include "support/files.h"

namespace gridlock::takeover {
namespace {

void store(const LoadedObject& object, uint64_t address, uint64_t value) {
  object.edit(address, address + sizeof value,
              [&] { std::memcpy(reinterpret_cast<void*>(address), &value, sizeof value); });
}

void rebind_imports(const LoadedObject& object, std::string_view name, uint64_t function, uint64_t replacement) {
  const MappedFile file(object.path);
  const binary::Elf elf(file.bytes());
  if (elf.contents(".dynstr").find(name) == std::string_view::npos) return;
  for (const std::string_view table : {".rela.plt", ".rela.dyn"}) {
    for (binary::Cursor relocations(elf.contents(table)); !relocations.at_end();) {
      const auto relocation = relocations.read<Elf64_Rela>();
      if (ELF64_R_SYM(relocation.r_info) == STN_UNDEF) continue;
      const uint64_t slot = object.base + relocation.r_offset;
      if (std::memcmp(reinterpret_cast<void*>(slot), &function, sizeof function) == 0) store(object, slot, replacement);
    }
  }
}

}  // namespace

void rebind(const LoadedObject& library, const binary::Elf& elf, size_t index, const void* replacement) {
  const binary::Elf::Symbols symbols = elf.symbols(".dynsym");
  const auto target = reinterpret_cast<uint64_t>(replacement);
  const uint64_t entry = library.base + elf.find(".dynsym")->header.sh_addr + index * sizeof(Elf64_Sym);
  store(library, entry + offsetof(Elf64_Sym, st_value), target - library.base);
  for (const LoadedObject& object : loaded_objects()) {
    // One of the library's own entry points may call another, and is then wrapped itself.
    if (object.base == library.base) continue;
    try {
      rebind_imports(object, symbols.name_of(symbols[index]), library.base + symbols[index].st_value, target);
    } catch (const InputError&) {
      continue;  // a file that is gone
    }
  }
}

}  // namespace gridlock::takeover
