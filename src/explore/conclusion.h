#pragma once

#include "explore/search.h"

namespace gridlock::explore {

struct Summary {
  report::Report report;
  // The run that matters most: that of the first finding, if there is one. No schedule if nothing ran.
  const Target* target = nullptr;
  std::optional<schedule::Schedule> schedule;
};

// Makes one report of all the runs: each failure once, shrunk, and a verdict for each GPU. It runs the program again
// to do so.
Summary conclude(Runner& runner, std::span<const Target> targets, const Budget& budget);

}  // namespace gridlock::explore
