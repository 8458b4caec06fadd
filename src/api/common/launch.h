#pragma once

#include "api/call.h"
#include "device/launch.h"

namespace gridlock::api {

// Without its parameters.
device::KernelLaunch to_launch(Call& call, const cudaLaunchConfig_t& config, const void* function);
void apply(device::KernelLaunch& launch, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

// The parameters come from a pointer to each, or else from a buffer that `extra` names.
std::vector<std::byte> parameters_of(const device::Kernel& kernel, void** arguments, void** extra);
void launch(Call& call, const cudaLaunchConfig_t& config, const void* function, void** arguments,
            void** extra = nullptr);

}  // namespace gridlock::api
