#pragma once

#include <optional>
#include <string>

#include "gpu/gpu.h"

namespace gridlock::gpu {

// The value of the cudaDeviceAttr or CUdevice_attribute with this number; nothing if CUDA has no such attribute.
// Cheap enough to call for every field of cudaDeviceProp. The PCI address is that of the first device.
std::optional<int> attribute(const Gpu& gpu, int number);

// The name as the driver reports it: "NVIDIA H100 80GB HBM3", but "Tesla T4".
std::string device_name(const Gpu& gpu);

// The most urgent stream priority. The least urgent is 0.
int greatest_priority(const Gpu& gpu);

}  // namespace gridlock::gpu
