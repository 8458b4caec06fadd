#include "binary/line_table.h"

#include <dwarf.h>

#include <filesystem>

#include "support/numbers.h"

namespace gridlock::binary {
namespace {

constexpr uint8_t kInlinedAtOpcode = 0x90;
constexpr uint16_t kNewestVersion = 3;

uint64_t read_leb128(Cursor& cursor, bool is_signed = false) {
  uint64_t value = 0;
  for (unsigned bits = 7; bits < 64; bits += 7) {
    const auto byte = cursor.read<uint8_t>();
    value |= uint64_t{byte & 0x7FU} << (bits - 7);
    if (byte < 0x80) return is_signed ? sign_extend(value, bits) : value;
  }
  damaged();
}

// For each relocated place in a section, the symbol's index.
using Relocations = std::map<const char*, uint32_t>;

Relocations relocations_of(const Elf& cubin, const std::string& section) {
  Relocations relocations;
  const std::string_view bytes = cubin.contents(section);
  for (const auto& [prefix, size] : {std::pair{".rel", sizeof(Elf64_Rel)}, {".rela", sizeof(Elf64_Rela)}}) {
    for (Cursor cursor(cubin.contents(prefix + section)); !cursor.at_end();) {
      const auto relocation = read_at<Elf64_Rel>(cursor.take(size), 0);
      relocations[slice(bytes, relocation.r_offset, 0).data()] = ELF64_R_SYM(relocation.r_info);
    }
  }
  return relocations;
}

// Runs one unit's line program.
class Unit {
 public:
  Unit(LineTable& table, const Relocations& relocations)
      : table_(table), relocations_(relocations), file_base_(table.files.size() - 1) {}

  void run(Cursor unit) {
    if (unit.read<uint16_t>() > kNewestVersion) return;
    read_header(Cursor(unit.take(unit.read<uint32_t>())));
    start_function();
    while (!unit.at_end()) step(unit);
  }

 private:
  void read_header(Cursor header) {
    address_unit_ = header.read<uint8_t>();
    header.take(1);  // whether rows are statements
    line_base_ = sign_extend(header.read<uint8_t>(), 8);
    line_range_ = header.read<uint8_t>();
    if (line_range_ == 0) damaged();
    operand_counts_ = header.take(header.read<uint8_t>() - 1);
    std::vector<std::filesystem::path> folders{""};
    for (auto name = header.string(); !name.empty(); name = header.string()) folders.emplace_back(name);
    for (auto name = header.string(); !name.empty(); name = header.string()) {
      const uint64_t folder = read_leb128(header);
      if (folder >= folders.size()) damaged();
      table_.files.push_back(folders[folder] / name);
      read_leb128(header);  // time
      read_leb128(header);  // size
    }
  }

  void step(Cursor& program) {
    const auto opcode = program.read<uint8_t>();
    if (opcode > operand_counts_.size()) {
      const unsigned special = opcode - operand_counts_.size() - 1;
      advance(special / line_range_);
      row_.line += line_base_ + special % line_range_;
      rows_.push_back(row_);
      return;
    }
    switch (opcode) {
      case 0:
        return extended(Cursor(program.take(read_leb128(program))));
      case DW_LNS_copy:
        return rows_.push_back(row_);
      case DW_LNS_advance_pc:
        return advance(read_leb128(program));
      case DW_LNS_const_add_pc:
        return advance((UINT8_MAX - operand_counts_.size() - 1) / line_range_);
      case DW_LNS_set_file:
        return set_file(read_leb128(program));
      case DW_LNS_advance_line:
        row_.line += read_leb128(program, true);
        return;
      case DW_LNS_fixed_advance_pc:
        row_.address += program.read<uint16_t>();
        return;
      default:
        for (int left = read_at<uint8_t>(operand_counts_, opcode - 1); left > 0; --left) read_leb128(program);
    }
  }

  void extended(Cursor operation) {
    const auto opcode = operation.read<uint8_t>();
    if (opcode == kInlinedAtOpcode) {
      row_.inlined_at = read_leb128(operation);
    } else if (opcode == DW_LNE_set_address) {
      const auto relocation = relocations_.find(operation.rest().data());
      function_ = relocation == relocations_.end() ? STN_UNDEF : relocation->second;
      row_.address = operation.read<uint64_t>();
    } else if (opcode == DW_LNE_end_sequence) {
      if (function_ != STN_UNDEF) table_.functions.try_emplace(function_, rows_);
      start_function();
    }
  }

  void start_function() {
    rows_.clear();
    row_ = {};
    set_file(1);
  }

  void advance(uint64_t units) { row_.address += units * address_unit_; }
  void set_file(uint64_t number) {
    row_.file = number > 0 && number < table_.files.size() - file_base_ ? file_base_ + number : 0;
  }

  LineTable& table_;
  const Relocations& relocations_;
  size_t file_base_;
  unsigned address_unit_ = 1;
  int line_base_ = 0;
  unsigned line_range_ = 1;
  std::string_view operand_counts_;
  uint32_t function_ = STN_UNDEF;
  LineTable::Row row_;
  std::vector<LineTable::Row> rows_;
};

}  // namespace

LineTable read_line_table(const Elf& cubin, std::string_view section) {
  LineTable table;
  const Relocations relocations = relocations_of(cubin, std::string(section));
  for (Cursor units(cubin.contents(section)); !units.at_end();) {
    Unit(table, relocations).run(Cursor(units.take(units.read<uint32_t>())));
  }
  return table;
}

}  // namespace gridlock::binary
