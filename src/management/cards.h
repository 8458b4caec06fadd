#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"
#include "gpu/identity.h"

namespace gridlock::management {

// The driver that came with the release of CUDA that gridlock stands in for.
inline constexpr std::string_view kDriverVersion = "580.65.06";
inline constexpr int kCudaVersion = 13000;

// A GPU as the machine's tools see it. Each process has GPUs of its own, so to these tools they are always idle.
struct Card {
  unsigned index;
  gpu::Gpu gpu;
  std::string name;
  std::string uuid;
  gpu::PciAddress pci;
};

// Those of this run, whatever CUDA_VISIBLE_DEVICES says. Throws InputError.
std::vector<Card> cards_of_run();

}  // namespace gridlock::management
