#pragma once

#include <filesystem>
#include <string>

#include "gpu/gpu.h"
#include "report/report.h"

namespace gridlock::tools {

// Names an instruction that came after `gpu`, in a kernel of `file` that the run launched. Empty if there is none, or
// if the file is no CUDA program. What sm_75 has counts as old: nvcc builds for nothing older.
std::string find_newer_instruction(const std::filesystem::path& file, const gpu::Gpu& gpu, const report::Report& run);

}  // namespace gridlock::tools
