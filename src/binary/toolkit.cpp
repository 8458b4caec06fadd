#include "binary/toolkit.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/process.h"

namespace gridlock::binary {

std::optional<std::filesystem::path> find_toolkit_program(std::string_view name) {
  if (auto on_path = find_program(name)) return on_path;
  const std::array<const char*, 4> toolkits = {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda",
                                               GRIDLOCK_TOOLKIT};
  for (const char* toolkit : toolkits) {
    if (toolkit == nullptr) continue;
    if (auto found = find_program((std::filesystem::path(toolkit) / "bin" / name).native())) return found;
  }
  return std::nullopt;
}

}  // namespace gridlock::binary
