#include "tools/installation.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "cache/store.h"
#include "support/files.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;

const fs::path& prefix() {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return folder;
}

// Code from the cache is run, so nobody else may be able to write there.
bool make_private(const fs::path& folder) {
  std::error_code seen_below;
  fs::create_directories(folder.parent_path(), seen_below);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat link{};
  struct stat status{};
  if (lstat(folder.c_str(), &link) != 0 || stat(folder.c_str(), &status) != 0) return false;
  if (link.st_uid != geteuid() || status.st_uid != geteuid() || !S_ISDIR(status.st_mode)) return false;
  const bool is_closed = (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(folder.c_str(), S_IRWXU) == 0;
  return is_closed && access(folder.c_str(), W_OK) == 0;
}

bool has_room(const fs::path& folder) {
  constexpr uintmax_t kRoomForAProgram = 32 << 20;
  std::error_code unknown;
  return fs::space(folder, unknown).available >= kRoomForAProgram;
}

std::vector<fs::path> cache_candidates() {
  std::vector<fs::path> folders;
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "gridlock"}, {"HOME", ".cache/gridlock"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base == '/') folders.push_back(fs::path(base) / below);
  }
  folders.push_back(fs::absolute(ScratchFolder::temporary_folder()) / fmt::format("gridlock-cache-{}", geteuid()));
  return folders;
}

}  // namespace

fs::path library_folder() { return prefix() / "lib/gridlock"; }

fs::path runtime_library() { return library_folder() / "libcudart.so.13"; }

fs::path driver_library() { return library_folder() / "driver/libcuda.so.1"; }

fs::path compiler_helper() { return prefix() / "libexec/gridlock/gridlock-compile"; }

fs::path cache_folder() {
  cache::size_limit();  // a malformed one is better refused here than inside the program
  fs::path full;
  for (const fs::path& folder : cache_candidates()) {
    if (!make_private(folder)) continue;
    if (has_room(folder)) return folder;
    if (full.empty()) full = folder;
  }
  return full;
}

}  // namespace gridlock::tools
