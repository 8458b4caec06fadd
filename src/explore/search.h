#pragma once

#include <span>

#include "explore/runner.h"

namespace gridlock::explore {

struct Shard {
  uint64_t number = 1;
  uint64_t count = 1;
};

// Which schedules to try on each GPU.
struct Budget {
  uint64_t first_seed = 0;
  std::optional<schedule::Order> order;  // as the user gave it
  std::optional<uint64_t> runs;          // if not set, the search ends at a GPU's first failure, or after some seconds
  Shard shard;

  [[nodiscard]] schedule::Schedule schedule(uint64_t run) const;
};

// One GPU, and what has been tried on it.
struct Target {
  gpu::Gpu gpu;
  supervisor::Plan plan;
  std::string refusal;               // why the program is not run on it
  std::map<uint64_t, Trial> trials;  // by the number of the run
  const Target* same_as = nullptr;   // that one's further runs stand for this one's

  [[nodiscard]] const Trial* first() const { return trials.empty() ? nullptr : &trials.begin()->second; }
  // The program needs more than this GPU has, whatever the schedule.
  [[nodiscard]] bool cannot_launch() const;
  // Does the program fail by its own exit status in some runs, and succeed in others?
  [[nodiscard]] bool depends_on_schedule() const;
};

struct Hooks {
  // Asked after a GPU's first run. If it gives a reason why that GPU could not really have run it, the run is void.
  std::function<std::string(const Target&)> refusal;
  std::function<void(uint64_t done, uint64_t planned)> progress;
};

void search(Runner& runner, std::span<Target> targets, const Budget& budget, const Hooks& hooks);

}  // namespace gridlock::explore
