#pragma once

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "binary/bytes.h"

namespace gridlock::binary {

// A view of a 64-bit little-endian ELF file: a host binary or a cubin. It is not libelf because every process of the
// program reads its own symbols at start-up, before any other library is initialised.
class Elf {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header;
  };

  class Symbols {
   public:
    Symbols() = default;
    Symbols(std::string_view table, std::string_view names) : table_(table), names_(names) {}

    [[nodiscard]] size_t size() const { return table_.size() / sizeof(Elf64_Sym); }
    Elf64_Sym operator[](size_t index) const { return read_at<Elf64_Sym>(table_, index * sizeof(Elf64_Sym)); }
    [[nodiscard]] std::string_view name_of(const Elf64_Sym& symbol) const { return string_at(names_, symbol.st_name); }
    [[nodiscard]] std::optional<Elf64_Sym> find(std::string_view name) const;

   private:
    std::string_view table_;
    std::string_view names_;
  };

  [[nodiscard]] static bool is_elf(std::string_view bytes);

  // Everything here throws InputError if the file is damaged.
  explicit Elf(std::string_view bytes);

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] const Section* find(std::string_view name) const;
  [[nodiscard]] std::string_view contents(const Section& section) const;
  // Empty if there is no such section.
  [[nodiscard]] std::string_view contents(std::string_view name) const;
  // Of ".symtab" or ".dynsym".
  [[nodiscard]] Symbols symbols(std::string_view table) const;

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

inline bool is_defined_function(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

}  // namespace gridlock::binary
