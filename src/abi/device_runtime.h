// The CUDA runtime as kernels call it: dynamic parallelism.
#pragma once

#include <cstdint>
#include <string_view>

namespace gridlock::abi {

// One service stands for all its functions. The variant is the function, and the operands are its arguments, with a
// dim3 as three. The result is operand 0.
inline constexpr std::string_view kDeviceRuntimeService = "device_runtime";
inline constexpr std::string_view kDeviceRuntimePrefix = "__cudaCDP2";

enum class RuntimeFunction : uint8_t {
#define FUNCTION(name) k##name,
#include "abi/device_runtime.inc"
#undef FUNCTION
};

}  // namespace gridlock::abi
