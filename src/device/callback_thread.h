#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <optional>
#include <thread>

#include "engine/engine.h"

namespace gridlock::device {

// Runs the program's stream callbacks one at a time, on a thread that starts with the first.
class CallbackThread {
 public:
  explicit CallbackThread(engine::Engine& engine) : engine_(engine) {}
  // Call it without the engine's lock. Callbacks that have not started are dropped.
  void stop();

  // Whether the caller is inside a callback, where CUDA forbids its calls.
  [[nodiscard]] static bool is_current();

  // The rest needs the engine's lock. `run` runs without it, and then `finished` with it.
  void post(std::function<void()> run, std::function<void()> finished);
  // Whether a callback is running, or is about to.
  [[nodiscard]] bool busy() const { return !jobs_.empty(); }
  [[nodiscard]] std::optional<pid_t> thread_id() const { return thread_id_; }

 private:
  struct Job {
    std::function<void()> run;
    std::function<void()> finished;
  };

  void serve();

  engine::Engine& engine_;
  std::deque<Job> jobs_;  // the running one first
  std::condition_variable changed_;
  bool stopping_ = false;
  std::optional<pid_t> thread_id_;
  std::thread thread_;
};

}  // namespace gridlock::device
