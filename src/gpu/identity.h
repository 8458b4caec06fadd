// What tells one of several like GPUs from another. `device` counts from 0.
#pragma once

#include <string>

#include "gpu/gpu.h"

namespace gridlock::gpu {

struct PciAddress {
  int domain = 0;
  int bus = 0;
  int device = 0;

  // "0000:00:06.0" as CUDA writes it. NVML gives the domain eight digits.
  [[nodiscard]] std::string text(int domain_digits = 4) const;
  // In any letter case. The domain and the function may each be left out.
  [[nodiscard]] bool is_named_by(const char* name) const;
};

PciAddress pci_address(const Gpu& gpu, unsigned device);

// Sixteen bytes.
std::string uuid(unsigned device);
// "GPU-67726964-6c6f-...", as NVML gives it and CUDA_VISIBLE_DEVICES takes it.
std::string uuid_text(unsigned device);

}  // namespace gridlock::gpu
