// From the logs of a run's processes to --timeline and --trace.
#pragma once

#include <filesystem>

#include "report/report.h"
#include "timeline/chart.h"

namespace gridlock::timeline {

// One for each process that gave a GPU any work, in the order in which they began. They point into `report`.
std::vector<Chart> draw_charts(const std::filesystem::path& logs, const gpu::Gpu& gpu, const report::Report& report);

// Chrome's trace format, with one complete event of category "block" for each block.
std::string to_trace(std::span<const Chart> charts);

// One HTML file that needs nothing else.
std::string to_page(std::vector<Chart> charts, const gpu::Gpu& gpu, const report::Report& report);

}  // namespace gridlock::timeline
