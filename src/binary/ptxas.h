#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/fatbin.h"
#include "binary/resources.h"

namespace gridlock::binary {

// What the driver would compile on a GPU that the program has no cubin for.
struct Assembly {
  struct Module {
    std::string_view ptx;
    std::string_view options;  // the build's options for ptxas
  };

  std::vector<Module> modules;
  Target target;
  bool link = false;       // built with -rdc
  std::string_view entry;  // the only kernel to compile; empty: all
};

// Runs NVIDIA's assembler, unless `cache` has its answer. Nothing if there is no ptxas, or if it refuses.
std::optional<ResourceTable> assembled_kernels(const Assembly& assembly, const std::filesystem::path& cache);

}  // namespace gridlock::binary
