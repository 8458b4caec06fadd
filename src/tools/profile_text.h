#pragma once

#include <string>

#include "gpu/gpu.h"
#include "report/report.h"

namespace gridlock::tools {

// The kernels that take the most time, line by line, and a table of the rest. Empty if nothing was profiled.
std::string profile_text(const report::Report& report, const gpu::Gpu& gpu);

}  // namespace gridlock::tools
