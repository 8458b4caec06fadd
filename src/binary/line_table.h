#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf.h"

namespace gridlock::binary {

// A cubin's DWARF line table. libdw cannot read it: NVIDIA adds an opcode for inlining, and every function starts at 0.
struct LineTable {
  struct Row {
    uint64_t address = 0;
    size_t file = 0;  // in `files`
    uint32_t line = 1;
    size_t inlined_at = 0;  // the number of the call's row in the same function, from 1; 0: not inlined
  };

  std::vector<std::string> files{""};
  std::map<uint32_t, std::vector<Row>> functions;  // by symbol index, each in the order of addresses
};

LineTable read_line_table(const Elf& cubin, std::string_view section);

}  // namespace gridlock::binary
