#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "supervisor/janitor.h"
#include "supervisor/run.h"

namespace gridlock::supervisor {

// Runs programs, any number at once, on the calling thread, which must be the only one in the process. From its
// construction on it takes this process's signals, and relays them to every run.
class Supervisor {
 public:
  using RunId = size_t;

  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  // Kills every descendant that is left, daemons too.
  ~Supervisor();

  // Throws InputError if the program cannot be started.
  RunId start(Plan plan);
  [[nodiscard]] size_t running() const { return runs_.size(); }
  // Waits for any run to end. There must be one.
  std::pair<RunId, Result> next_result();
  // Whether a signal has come that asks the programs to end.
  [[nodiscard]] bool was_interrupted() const { return interrupted_; }

 private:
  void await_event();
  void reap();

  sigset_t taken_{};
  InheritedSignals inherited_;
  std::optional<Janitor> janitor_;
  std::map<RunId, Run> runs_;
  RunId next_id_ = 0;
  bool interrupted_ = false;
};

// Ends this process with the signal, so that its parent sees what it would have seen of the program.
[[noreturn]] void die_by(int signal);

}  // namespace gridlock::supervisor
