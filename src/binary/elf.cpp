#include "binary/elf.h"

#include <algorithm>

namespace gridlock::binary {

std::optional<Elf64_Sym> Elf::Symbols::find(std::string_view name) const {
  if (names_.find(name) == std::string_view::npos) return std::nullopt;  // much faster than the walk
  for (size_t index = 0; index < size(); ++index) {
    const Elf64_Sym symbol = (*this)[index];
    if (name_of(symbol) == name) return symbol;
  }
  return std::nullopt;
}

bool Elf::is_elf(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) && bytes.size() > EI_DATA && bytes[EI_CLASS] == ELFCLASS64 &&
         bytes[EI_DATA] == ELFDATA2LSB;
}

Elf::Elf(std::string_view bytes) : bytes_(bytes), header_(read_at<Elf64_Ehdr>(bytes, 0)) {
  if (!is_elf(bytes)) damaged();
  if (header_.e_shoff == 0) return;
  const auto section_header = [&](uint64_t index) {
    return read_at<Elf64_Shdr>(bytes, header_.e_shoff + index * sizeof(Elf64_Shdr));
  };
  // Figures too large for the file's header are kept in the first section's.
  const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : section_header(0).sh_size;
  const uint64_t names_index = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : section_header(0).sh_link;
  const std::string_view names = contents(Section{{}, section_header(names_index)});
  for (uint64_t index = 0; index < count; ++index) {
    const Elf64_Shdr section = section_header(index);
    sections_.push_back({string_at(names, section.sh_name), section});
  }
}

const Elf::Section* Elf::find(std::string_view name) const {
  const auto section = std::ranges::find(sections_, name, &Section::name);
  return section == sections_.end() ? nullptr : &*section;
}

std::string_view Elf::contents(const Section& section) const {
  return section.header.sh_type == SHT_NOBITS ? "" : slice(bytes_, section.header.sh_offset, section.header.sh_size);
}

std::string_view Elf::contents(std::string_view name) const {
  const Section* section = find(name);
  return section == nullptr ? "" : contents(*section);
}

Elf::Symbols Elf::symbols(std::string_view table) const {
  const Section* section = find(table);
  if (section == nullptr) return {};
  if (section->header.sh_link >= sections_.size()) damaged();
  return {contents(*section), contents(sections_[section->header.sh_link])};
}

}  // namespace gridlock::binary
