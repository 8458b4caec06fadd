#include "binary/toolkit.h"

#include <cstdlib>
#include <vector>

#include "support/process.h"

namespace gridlock::binary {
namespace {

namespace fs = std::filesystem;

fs::path folder_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

// Inside the program, the compiler's place shows it.
fs::path own_prefix() {
  const fs::path compiler = folder_in("GRIDLOCK_COMPILER");
  std::error_code unknown;
  return (compiler.empty() ? fs::read_symlink("/proc/self/exe", unknown) : compiler.parent_path())
      .parent_path()
      .parent_path();
}

std::vector<fs::path> toolkits() {
  std::vector<fs::path> folders{folder_in("CUDA_HOME"), folder_in("CUDA_PATH"), "/usr/local/cuda"};
  for (const fs::path& prefix : {own_prefix(), folder_in("VIRTUAL_ENV"), folder_in("CONDA_PREFIX")}) {
    if (prefix.empty()) continue;
    std::error_code none;
    for (const auto& folder : fs::directory_iterator(prefix / "lib", none)) {
      const fs::path& python = folder.path();
      if (!python.filename().native().starts_with("python3")) continue;
      for (const char* packages : {"site-packages", "dist-packages"})
        folders.push_back(python / packages / "nvidia/cu13");
    }
  }
  folders.emplace_back(GRIDLOCK_TOOLKIT);
  return folders;
}

}  // namespace

std::optional<fs::path> find_toolkit_program(std::string_view name) {
  if (auto on_path = find_program(name)) return on_path;
  for (const fs::path& toolkit : toolkits()) {
    if (toolkit.empty()) continue;
    if (auto found = find_program((toolkit / "bin" / name).native())) return found;
  }
  return std::nullopt;
}

}  // namespace gridlock::binary
