#include "tools/frameworks.h"

#include <fmt/core.h>

#include <cstdlib>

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

// The user's own value, then ours.
std::string appended(const char* variable, char separator, std::string_view ours) {
  const std::string_view own = value_of(variable);
  return own.empty() ? fmt::format("{}={}", variable, ours) : fmt::format("{}={}{}{}", variable, own, separator, ours);
}

// A folder that the user has chosen may be one that CI keeps, so ours goes inside it.
std::string cache_variable(const FrameworkCache& cache, const fs::path& ours) {
  const fs::path own = value_of(cache.variable);
  return fmt::format("{}={}", cache.variable, (own.empty() ? ours / cache.folder : own / "gridlock").string());
}

// The allocator that PyTorch uses by default puts many tensors in one allocation. Merely turning its cache off would
// make every free wait for the device, which can hang a correct program; this one asks CUDA for each, in stream order.
constexpr const char* kExactTensorAllocations = "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync";

}  // namespace

std::vector<std::string> framework_variables(bool checks) {
  std::vector<std::string> variables{
      // What a command builds then has PTX whatever its architectures, and a runtime that stripping cannot hide.
      appended("NVCC_APPEND_FLAGS", ' ', "-lineinfo -cudart shared"),
      "TRITON_LIBCUDA_PATH=" + driver_library().parent_path().string()};
  const fs::path caches = cache_folder() / "frameworks";
  for (const FrameworkCache& cache : kCaches) variables.push_back(cache_variable(cache, caches));
  if (checks) variables.emplace_back(kExactTensorAllocations);
  return variables;
}

}  // namespace gridlock::tools
