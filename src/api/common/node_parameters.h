// Between the runtime's descriptions of a graph node and the core's commands.
#pragma once

#include "api/call.h"
#include "device/command.h"

namespace gridlock::api {

device::Command to_command(Call& call, const cudaKernelNodeParams& kernel);
device::Command to_command(Call& call, const cudaMemcpy3DParms& copy);
device::Command to_command(Call& call, const cudaMemsetParams& fill);
device::Command to_command(Call& call, const cudaHostNodeParams& host);
// These two give an allocation's address back in its parameters.
device::Command to_command(Call& call, cudaMemAllocNodeParams& allocation);
device::Command to_command(Call& call, cudaGraphNodeParams& any);

cudaGraphNodeType type_of(const device::Command& command);
// Its argument pointers point into `launch` and `pointers`.
cudaKernelNodeParams to_parameters(device::KernelLaunch& launch, std::vector<void*>& pointers);
cudaMemcpy3DParms to_parameters(const device::Copy& copy);
cudaMemsetParams to_parameters(const device::Fill& fill);

}  // namespace gridlock::api
