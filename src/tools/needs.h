#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "gpu/gpu.h"

namespace gridlock::tools {

// What a binary needs and gridlock lacks, found without running it.
struct Needs {
  size_t kernels = 0;
  std::map<std::string, std::set<std::string>> of_kernels;  // each lack, with the kernels that have it
  std::set<std::string> functions;                          // of the runtime, the driver and closed libraries
};

// Throws InputError if the file cannot be read.
Needs needs_of(const std::filesystem::path& file, const gpu::Gpu& gpu);

}  // namespace gridlock::tools
