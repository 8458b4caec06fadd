#pragma once

#include <algorithm>
#include <string_view>

namespace gridlock {

// Whether a source file belongs to a compiler, the system or CUDA's own libraries, so that a finding should point at
// its caller instead.
inline bool is_library_header(std::string_view path) {
  constexpr std::string_view kMarks[] = {
      // Where toolkits and compilers are installed.
      "/bin/../", "-linux/include/", "/usr/include/", "/usr/local/cuda", "/opt/cuda/", "/site-packages/nvidia/",
      "/dist-packages/nvidia/", "/cu13/include/", "/lib/clang/", "/include/c++/", "/triton/language/",
      // CUDA's libraries, wherever they lie.
      "/include/cccl/", "/include/crt/", "/include/cooperative_groups", "/cub/", "/thrust/", "/cuda/std/", "/cuda/__",
      "__nv_nvrtc_builtin_header.h", ".cudafe1.stub.c"};
  if (path.ends_with(".cu")) return false;
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

}  // namespace gridlock
