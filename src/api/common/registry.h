// The kernels and variables that the program's constructors have registered, by their host addresses.
#pragma once

#include "api/call.h"
#include "device/kernel.h"

namespace gridlock::api {

// A cudaKernel_t or cudaFunction_t is the host address too.
device::Kernel& kernel_at(Call& call, const void* host_function);
// For a kernel that has no host function.
cudaKernel_t handle_of(device::Kernel& kernel);
const void* host_function_of(const device::Kernel& kernel);
// On the current device.
device::Range variable_at(Call& call, const void* host_variable);

}  // namespace gridlock::api
