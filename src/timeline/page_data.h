#pragma once

#include "timeline/timeline.h"

namespace gridlock::timeline {

// The JSON that the page's scripts read. Its size is bounded, whatever the run's.
std::string page_data(std::vector<Chart> charts, const gpu::Gpu& gpu, const report::Report& report);

}  // namespace gridlock::timeline
