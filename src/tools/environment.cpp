#include "tools/environment.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>

#include "support/error.h"
#include "support/files.h"
#include "tools/installation.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;

struct FrameworkCache {
  const char* variable;
  const char* folder;
};

// What a real GPU left in these may have no PTX, and a real GPU must not get kernels that were tuned on a CPU.
constexpr FrameworkCache kCaches[] = {
    {"CUPY_CACHE_DIR", "cupy"},
    {"NUMBA_CACHE_DIR", "numba"},
    {"PYCUDA_CACHE_DIR", "pycuda"},
    {"PYTORCH_KERNEL_CACHE_PATH", "torch-kernels"},
    {"TORCHINDUCTOR_CACHE_DIR", "torch-inductor"},
    {"TORCH_EXTENSIONS_DIR", "torch-extensions"},
    {"TRITON_CACHE_DIR", "triton"},
    {"WARP_CACHE_PATH", "warp"},
};

std::string_view value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

// The loader's lists have no way to quote some characters, so a folder that has them is named by a descriptor.
fs::path listable(const fs::path& path) {
  if (!fs::exists(path)) {
    throw InputError(fmt::format("{} is missing; build or install gridlock again", path.string()));
  }
  if (path.native().find_first_of(" :;$") == std::string::npos) return path;
  static const Descriptor folder(open(library_folder().c_str(), O_PATH | O_CLOEXEC));
  return folder.path() / path.lexically_relative(library_folder());
}

// The user's own value, between two of ours.
std::string list_variable(const char* name, std::string_view before, std::string_view after,
                          std::string_view separator = ":") {
  std::vector<std::string_view> parts{before, value_of(name), after};
  std::erase(parts, "");
  return fmt::format("{}={}", name, fmt::join(parts, separator));
}

// A folder that the user has chosen may be one that CI keeps, so ours goes inside it.
std::string cache_variable(const FrameworkCache& cache, const fs::path& ours) {
  const fs::path own = value_of(cache.variable);
  const fs::path folder = own.empty() ? ours / cache.folder : own / "gridlock";
  std::error_code frameworks_will_say;
  fs::create_directories(folder, frameworks_will_say);  // not all of them make it
  return fmt::format("{}={}", cache.variable, folder.string());
}

// The allocator that PyTorch uses by default puts many tensors in one allocation. Merely turning its cache off would
// make every free wait for the device, which can hang a correct program; this one asks CUDA for each, in stream order.
constexpr const char* kExactTensorAllocations = "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync";

}  // namespace

std::vector<std::string> program_environment(bool checks) {
  const fs::path driver = listable(driver_library());
  const std::string driver_folder = driver.parent_path();  // which has NVML too
  std::vector<std::string> variables{
      // A preloaded driver is the one that programs get by its full name. The paths are for libcuda.so, and for -lcuda.
      list_variable("LD_PRELOAD", "", listable(runtime_library()).string() + ":" + driver.string()),
      list_variable("LD_LIBRARY_PATH", driver_folder, ""), list_variable("LIBRARY_PATH", "", driver_folder),
      "TRITON_LIBCUDA_PATH=" + driver_folder,
      list_variable("PATH", listable(library_folder() / "bin").native(),
                    value_of("PATH").empty() ? "/bin:/usr/bin" : ""),
      list_variable("PYTHONPATH", listable(library_folder() / "python").native(), ""),
      // What a command builds then has PTX whatever its architectures, and a runtime that stripping cannot hide.
      list_variable("NVCC_APPEND_FLAGS", "", "-lineinfo -cudart shared", " ")};
  const fs::path caches = [] {
    const fs::path folder = cache_folder();
    return (folder.empty() ? "/dev/null" : folder) / "frameworks";  // never the program's working folder
  }();
  for (const FrameworkCache& cache : kCaches) variables.push_back(cache_variable(cache, caches));
  if (checks) variables.emplace_back(kExactTensorAllocations);
  return variables;
}

}  // namespace gridlock::tools
