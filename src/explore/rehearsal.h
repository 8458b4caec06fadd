#pragma once

#include "explore/runner.h"

namespace gridlock::explore {

// How a schedule's launch in focus ended in a copy of the process. That is never a verdict: it only says which
// schedules deserve a whole run.
struct Rehearsal {
  enum class Ending : uint8_t { kTrouble, kClean, kUntried };  // the most promising first

  Ending ending = Ending::kUntried;
  std::string memory;  // the same for clean ones that leave the same bytes
};

// How many of the run's processes reached a launch in focus.
size_t processes_in_focus(const Trial& trial);

// Repeats `model`, and rehearses each of the plan's `rehearsals` on the way.
std::vector<Rehearsal> rehearse(Runner& runner, const supervisor::Plan& plan, const Trial& model);

}  // namespace gridlock::explore
