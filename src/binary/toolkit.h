#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace gridlock::binary {

inline constexpr unsigned kOldestNvccTarget = 75;

// "nvcc", "ptxas" or "nvlink": on PATH, else under CUDA_HOME, CUDA_PATH or /usr/local/cuda, else in NVIDIA's
// wheels in gridlock's own Python environment or the active one, else in the toolkit that gridlock was built with.
std::optional<std::filesystem::path> find_toolkit_program(std::string_view name);

}  // namespace gridlock::binary
