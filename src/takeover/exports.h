#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "binary/elf.h"

namespace gridlock::takeover {

// The functions of gridlock's own runtime library, as a program built for one release of CUDA sees them.
class Exports {
 public:
  struct Function {
    uint64_t offset;  // in the library
    bool implemented;
  };

  // Keeps pointers into the file.
  Exports(const binary::Elf& library, bool cuda12);

  [[nodiscard]] std::optional<Function> find(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, Function> functions_;
};

// Whether the binary has CUDA 12's static runtime, or links to its shared one.
bool uses_cuda12(const binary::Elf& elf);

}  // namespace gridlock::takeover
