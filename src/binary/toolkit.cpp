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

bool is_library_header(std::string_view path) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"/usr/include/", "/include/c++/", "-linux/include/", "/bin/../include/", "/bin/..//include/",
       "/local/cuda/include/", "/cu13/include/", "/include/cccl/", ".cudafe1.stub.c"});
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

}  // namespace gridlock::binary
