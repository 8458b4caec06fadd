// A kernel's attributes.
#pragma once

#include "api/call.h"
#include "device/kernel.h"

namespace gridlock::api {

cudaFuncAttributes attributes_of(Call& call, device::Kernel& kernel, const device::Kernel::Attributes& set);
void set_attribute(device::Kernel& kernel, device::TenantId tenant, cudaFuncAttribute attribute, int value);
// In every context of the device.
void set_device_attribute(Call& call, device::Kernel& kernel, int device, cudaFuncAttribute attribute, int value);
int carveout_for(cudaFuncCache config);

}  // namespace gridlock::api
