#pragma once

#include <filesystem>
#include <string>

namespace gridlock::tools {

[[nodiscard]] bool is_cuda_source(const std::filesystem::path& path);

// Compiles a .cu file with line information for capability `sm` (75 at least), or finds it in the cache. Returns the
// executable. Throws InputError, with the compiler's messages.
std::filesystem::path build_cuda_source(const std::filesystem::path& source, unsigned sm,
                                        const std::string& nvcc_flags);

}  // namespace gridlock::tools
