#pragma once

#include "timeline/history.h"
#include "timeline/rows.h"

namespace gridlock::timeline {

// Gives everything in the log a time, and fills in the chart's bars and its end. docs/timeline.md has the rules.
void replay(const Log& log, const History& history, const gpu::Gpu& gpu, Rows& rows, Chart& chart);

}  // namespace gridlock::timeline
