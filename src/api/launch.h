#pragma once

#include "api/call.h"
#include "device/launch.h"

namespace gridlock::api {

// Without its parameters.
device::KernelLaunch to_launch(Call& call, const cudaLaunchConfig_t& config, const void* function);
void apply(device::KernelLaunch& launch, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

}  // namespace gridlock::api
