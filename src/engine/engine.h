#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "engine/launch.h"
#include "gpu/gpu.h"
#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::schedule {
class Policy;
}

namespace gridlock::engine {

using Lock = std::unique_lock<std::mutex>;

class Counter;
class Dispatcher;
class Observer;
struct Machine;
struct Seat;

// Runs grids on CPU threads, under each GPU's block scheduler.
class Engine {
 public:
  struct Options {
    gpu::Gpu gpu;
    unsigned jobs = 1;
    std::shared_ptr<const schedule::Policy> policy;  // if set, it decides everything, and one thread runs at a time
  };

  // Threads start at the first launch.
  Engine(Options options, memory::AddressSpace& memory, report::Sink& sink);
  ~Engine();

  // Each call by the program is between these, which take the lock themselves if they need it.
  void host_enters() {
    if (seeded_) note_host_call(true);
  }
  void host_leaves() {
    if (seeded_) note_host_call(false);
  }

  // One lock guards the engine and the streams that feed it. Everything below needs it held.
  [[nodiscard]] Lock lock() { return Lock(mutex_); }

  // Before any kernel is compiled. The questions need no lock.
  void add_observer(Observer& observer);
  void add_counter(Counter& counter);
  [[nodiscard]] bool is_observed() const;
  [[nodiscard]] bool is_counted() const;
  [[nodiscard]] bool tells_of_all_accesses() const;

  // The grid is ready: nothing in its stream is before it.
  void submit(Launch launch);
  // Runs `work`, such as a copy, on an engine thread without the lock, and then `finished` with it.
  void post(std::function<void()> work, std::function<void()> finished);

  // Blocks a host thread, which runs blocks meanwhile. Returns true once `done()` holds, and false when the device
  // seems stuck: look for a hang, then call again. `done` is tried after each `finished`, and after `notify`.
  bool work_until(Lock& lock, const std::function<bool()>& done);
  void notify();

  // Writes what kernels have printed so far to the program's streams.
  void flush_output();
  // Ends every grid of the tenant at once; each one's `finished` gets `fault`.
  void abort(unsigned tenant, abi::Fault fault);

  // `host_is_still` says whether no host thread can affect the device, so that timed waits may skip ahead.
  void watch_host(std::function<bool()> host_is_still) { host_is_still_ = std::move(host_is_still); }
  // Called now and then, with the lock held, while the device has work.
  void on_heartbeat(std::function<void(Lock&)> heartbeat) { heartbeat_ = std::move(heartbeat); }

  // Stops all other threads between turns, and gives the caller the machine to itself.
  class Pause {
   public:
    Pause(Engine& engine, Lock& lock);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

    [[nodiscard]] Dispatcher& dispatcher() const { return *engine_.dispatcher_; }
    [[nodiscard]] Machine& machine() const { return *engine_.machine_; }
    [[nodiscard]] Seat& seat() const { return *seat_; }
    [[nodiscard]] bool has_posted_work() const { return !engine_.posted_.empty(); }
    void run_posted_work() const;
    // In a seeded run, where no clock may limit a search for a hang: how many have failed since the last progress.
    [[nodiscard]] std::optional<unsigned> seeded_attempts() const;

   private:
    Engine& engine_;
    std::unique_ptr<Seat> seat_;
  };

  // Without a pause, only its counts may be read.
  [[nodiscard]] Dispatcher& dispatcher() { return *dispatcher_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Posted {
    std::function<void()> work;
    std::function<void()> finished;
  };

  class Seeded;

  void note_host_call(bool begins);
  void wake_for_new_work();
  void work();
  bool step(Lock& lock);
  void run_posted(Lock& lock);
  void run_assignment(Lock& lock, Seat& seat);
  void without_lock(Lock& lock, const auto& work);
  bool step_while_idle();
  void rest(Lock& lock, std::condition_variable& signal, Clock::duration longest);
  void wake_hosts();
  void note_progress(Clock::time_point now);
  bool seems_stuck();
  std::unique_ptr<Seat> take_seat();

  unsigned jobs_;
  std::unique_ptr<Machine> machine_;
  std::unique_ptr<Dispatcher> dispatcher_;
  std::unique_ptr<Seeded> seeded_;  // with a policy
  std::function<bool()> host_is_still_;
  std::function<void(Lock&)> heartbeat_;

  std::mutex mutex_;
  std::condition_variable work_signal_;
  std::condition_variable host_signal_;
  std::vector<std::thread> workers_;
  std::vector<std::unique_ptr<Seat>> seats_;  // those not in use
  std::deque<Posted> posted_;
  std::vector<const std::function<bool()>*> waiting_hosts_;
  unsigned running_ = 0;   // threads that are at work without the lock; at most `jobs_`
  unsigned sleeping_ = 0;  // workers that only a signal wakes
  bool paused_ = false;
  bool stopping_ = false;

  Clock::time_point last_work_;  // as a worker last noticed
  Clock::time_point last_heartbeat_;
  Clock::time_point clock_kept_;  // up to when the GPU's clock has followed the wall's
  Clock::time_point next_look_;   // when waiting clusters look again whether the host has written
  Clock::time_point idle_since_;
  uint64_t progress_seen_ = 0;
  Clock::time_point stall_time_;  // of that progress, or of the last search for a hang
  unsigned stalls_ = 0;           // since that progress
};

}  // namespace gridlock::engine
