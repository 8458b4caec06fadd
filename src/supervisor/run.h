#pragma once

#include <chrono>
#include <optional>

#include "report/report.h"
#include "session/collector.h"
#include "supervisor/process_group.h"

namespace gridlock::supervisor {

using Clock = std::chrono::steady_clock;

struct Plan {
  Command command;
  session::Collector::Options journal;
  std::optional<std::chrono::duration<double>> time_limit;
  // For a run under a seed, as in session::Settings.
  std::string kernel;
  std::vector<schedule::Schedule> rehearsals;
};

// The same run under a seed. If it `tells`, its result has events.
Plan with_schedule(Plan plan, const schedule::Schedule& schedule, bool tells = false);

struct Result {
  report::Report report;
  int signal = 0;  // the one that ended the program, unless gridlock did
  std::vector<schedule::Event> events;
};

// One run of a program, from its start to its report. The supervisor tells it what happens; it never blocks.
class Run {
 public:
  Run(const Plan& plan, const InheritedSignals& signals);

  // A child of the supervisor, perhaps another run's, has ended or stopped.
  void child_changed(pid_t child, int wait_status);
  // The signal is meant for the program.
  void relay(int signal);
  // Reads the journal and acts on deadlines.
  void advance();

  [[nodiscard]] Clock::time_point next_deadline() const;
  [[nodiscard]] bool is_over() const;
  Result finish();

 private:
  void ask_then_send(int signal);
  void send_held_signal();

  session::Collector collector_;
  ProcessGroup group_;
  std::optional<std::chrono::duration<double>> time_limit_;
  std::optional<int> wait_status_;

  Clock::time_point limit_at_ = Clock::time_point::max();
  Clock::time_point answers_by_ = Clock::time_point::max();
  Clock::time_point stragglers_by_ = Clock::time_point::max();
  int held_signal_ = 0;   // sent once the processes have answered
  int interruption_ = 0;  // the last signal that was sent in order to end the program
};

}  // namespace gridlock::supervisor
