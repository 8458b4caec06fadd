#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace gridlock::gpu {

inline constexpr std::string_view kDefaultGpu = "h100";

std::vector<Gpu> catalogue();
std::vector<Architecture> architectures();
std::optional<Architecture> find_architecture(ComputeCapability cc);

// What `--gpu` takes: an id or a product name in any letter case, or the path of a TOML file.
// Throws InputError, with the nearest name if there is no such GPU.
Gpu find_gpu(std::string_view name);
// One such name, several with commas between them, or "all".
std::vector<Gpu> find_gpus(std::string_view names);

// The same GPU with only `sms` of its SMs. Throws InputError unless that is from one to all of them.
Gpu with_sms(Gpu gpu, uint32_t sms);

// A GPU file. `from_toml(to_toml(gpu)) == gpu`, so this is also how one process hands a GPU to another.
std::string to_toml(const Gpu& gpu);
// Throws InputError: "ORIGIN:LINE: reason".
Gpu from_toml(std::string_view text, std::string_view origin = "GPU description");

}  // namespace gridlock::gpu
