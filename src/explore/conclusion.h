#pragma once

#include "explore/search.h"

namespace gridlock::explore {

// Makes one report of all the runs: each failure once, shrunk, and a verdict for each GPU. It runs the program again
// to do so.
report::Report conclude(Runner& runner, std::span<const Target> targets, const Budget& budget);

}  // namespace gridlock::explore
