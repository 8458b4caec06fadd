#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/gpu.h"
#include "schedule/schedule.h"
#include "supervisor/supervisor.h"

namespace gridlock::explore {

using supervisor::Clock;

// One finished run.
struct Trial : supervisor::Result {
  schedule::Schedule schedule;
  std::vector<std::string> replay;
  Clock::duration took{};

  [[nodiscard]] bool passed() const { return report.outcome() == report::Outcome::kPass; }
  [[nodiscard]] bool succeeded() const { return passed() && report.program_exit == 0; }
  // A run that was ended for an allowed hang has no status, and neither succeeds nor fails.
  [[nodiscard]] bool failed_by_itself() const { return passed() && report.program_exit.value_or(0) != 0; }
};

// Runs a program under one schedule after another, several at a time. Each run gets the same input, and its output is
// discarded.
class Runner {
 public:
  using Done = std::function<void(Trial)>;

  explicit Runner(unsigned jobs);

  // Waits for a free core first. `done` is called from a later call. Once interrupted, it does nothing.
  void start(const supervisor::Plan& plan, const schedule::Schedule& schedule, Done done, bool tells = false);
  void make_room();
  void finish_all();

  [[nodiscard]] bool interrupted() const { return supervisor_.was_interrupted(); }

 private:
  struct Running {
    Trial trial;
    Clock::time_point began;
    Done done;
  };

  void finish_one();

  unsigned jobs_;
  Descriptor kept_input_;
  std::string input_;
  supervisor::Supervisor supervisor_;
  std::map<supervisor::Supervisor::RunId, Running> running_;
};

}  // namespace gridlock::explore
