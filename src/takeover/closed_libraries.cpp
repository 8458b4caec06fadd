#include "takeover/closed_libraries.h"

#include <algorithm>

namespace gridlock::takeover {
namespace {

// cuRAND's generators for the host work, so only the way to one for the device is closed.
constexpr ClosedLibrary kLibraries[] = {
    {"cuBLAS", "libcublas", "cublas", 15},
    {"cuSPARSE", "libcusparse", "cusparse", 10},
    {"cuSOLVER", "libcusolver", "cusolver", 9},
    {"cuFFT", "libcufft.", "cufft", 16},
    {"cuRAND", "libcurand", "curandCreateGenerator", 203},
    {"cuDNN", "libcudnn", "cudnn", 3000},
    {"cuTENSOR", "libcutensor", "cutensor", 15},
    {"NCCL", "libnccl", "nccl", 1},
    {"NVSHMEM", "libnvshmem_host", "nvshmem", 1},
};

constexpr std::string_view kHarmless[] = {"Version",      "_version_info", "GetProperty", "GetError",
                                          "GetLastError", "GetStatus",     "Logger",      "GeneratorHost"};

const ClosedLibrary* first_with(auto fits) {
  const ClosedLibrary* found = std::ranges::find_if(kLibraries, fits);
  return found != std::end(kLibraries) ? found : nullptr;
}

}  // namespace

const ClosedLibrary* closed_library_at(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return first_with([&](const ClosedLibrary& library) { return name.starts_with(library.file); });
}

const ClosedLibrary* closed_library_of(std::string_view function) {
  const ClosedLibrary* owner =
      first_with([&](const ClosedLibrary& library) { return function.starts_with(library.prefix); });
  const auto is_part = [&](std::string_view word) { return function.find(word) != std::string_view::npos; };
  return owner != nullptr && std::ranges::none_of(kHarmless, is_part) ? owner : nullptr;
}

}  // namespace gridlock::takeover
