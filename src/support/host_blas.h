#pragma once

#include <string_view>

namespace gridlock {

// Opened only when a program multiplies with cuBLAS.
inline constexpr const char* kHostBlas = "libblas.so.3";
inline constexpr std::string_view kHostBlasFix = "install a BLAS: apt-get install libopenblas0-serial";

}  // namespace gridlock
