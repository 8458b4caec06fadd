#include "engine/engine.h"

#include <algorithm>

#include "engine/seat.h"
#include "engine/seeded.h"
#include "support/process.h"
#include "support/signals.h"

namespace gridlock::engine {
namespace {

using namespace std::chrono_literals;

// Waking a thread costs more than a small kernel. So while there is traffic, workers look for work by themselves, and a
// host that waits for its launch has often run it before they do.
constexpr auto kNap = 200us;
constexpr auto kNapsAfterWork = 20ms;
constexpr auto kShortestLookInterval = 20us;
constexpr auto kLongestLookInterval = 4ms;
constexpr auto kHeartbeat = 250ms;
// How long without a block starting or ending before a hang is looked for. It doubles each time that none is found.
constexpr auto kPatienceWhenIdle = 2ms;
constexpr auto kPatienceWhenBusy = 20ms;
constexpr unsigned kMostDoublings = 6;

}  // namespace

Engine::Engine(Options options, memory::AddressSpace& memory, report::Sink& sink)
    : jobs_(options.policy ? 1 : options.jobs),
      machine_(std::make_unique<Machine>(std::move(options.gpu), memory, sink)),
      dispatcher_(std::make_unique<Dispatcher>(machine_->gpu, jobs_)),
      seeded_(options.policy ? std::make_unique<Seeded>(*this, std::move(options.policy)) : nullptr),
      clock_kept_(Clock::now()) {}

Engine::~Engine() {
  {
    const Lock held = lock();
    stopping_ = true;
  }
  work_signal_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Engine::submit(Launch launch) {
  if (seeded_) {
    seeded_->send(std::move(launch));
  } else {
    dispatcher_->send(std::move(launch));
  }
  if (paused_) dispatcher_->receive_all();
  wake_for_new_work();
}

void Engine::post(std::function<void()> work, std::function<void()> finished) {
  posted_.push_back({std::move(work), std::move(finished)});
  wake_for_new_work();
}

void Engine::note_host_call(bool begins) {
  Lock held = lock();
  seeded_->note_host_call(held, begins);
}

void Engine::wake_for_new_work() {
  while (workers_.size() < jobs_)
    workers_.push_back(thread_without_signals([this] { seeded_ ? seeded_->stand_by() : work(); }));
  if (sleeping_ == jobs_) work_signal_.notify_one();
}

void Engine::notify() {
  dispatcher_->stir();
  wake_hosts();
}

void Engine::wake_hosts() {
  if (std::ranges::any_of(waiting_hosts_, [](const auto* done) { return (*done)(); })) host_signal_.notify_all();
}

void Engine::add_observer(Observer& observer) { machine_->observers.push_back(&observer); }

bool Engine::is_observed() const { return !machine_->observers.empty(); }

void Engine::add_counter(Counter& counter) {
  add_observer(counter);
  machine_->counter = &counter;
}

bool Engine::is_counted() const { return machine_->counter != nullptr; }

bool Engine::tells_of_all_accesses() const { return machine_->observers.size() > (is_counted() ? 1 : 0); }

void Engine::flush_output() { machine_->output.flush(); }

void Engine::abort(unsigned tenant, abi::Fault fault) {
  dispatcher_->abort(tenant, fault);
  wake_hosts();
}

std::unique_ptr<Seat> Engine::take_seat() {
  if (seats_.empty()) return std::make_unique<Seat>(*machine_);
  std::unique_ptr<Seat> seat = std::move(seats_.back());
  seats_.pop_back();
  return seat;
}

void Engine::without_lock(Lock& lock, const auto& work) {
  ++running_;
  if (running_ < jobs_ && dispatcher_->is_worth_another_thread()) work_signal_.notify_one();
  lock.unlock();
  work();
  lock.lock();
  if (--running_ == 0 && paused_) host_signal_.notify_all();
}

void Engine::run_posted(Lock& lock) {
  const Posted posted = std::move(posted_.front());
  posted_.pop_front();
  without_lock(lock, posted.work);
  dispatcher_->stir();
  posted.finished();
}

void Engine::run_assignment(Lock& lock, Seat& seat) {
  dispatcher_->count_switch(*seat.assignment.grid, machine_->sink);
  without_lock(lock, [&] { seat.assignment.carry_out(seat.processor); });
  dispatcher_->complete(seat.assignment);
}

// Does one piece of work, if there is one and a core for it.
bool Engine::step(Lock& lock) {
  if (paused_ || running_ == jobs_) return false;
  if (!posted_.empty()) {
    run_posted(lock);
  } else {
    if (dispatcher_->grids().empty()) return false;
    std::unique_ptr<Seat> seat = take_seat();
    const bool assigned = dispatcher_->assign(seat->assignment);
    if (assigned) run_assignment(lock, *seat);
    seats_.push_back(std::move(seat));
    if (!assigned) return running_ == 0 && dispatcher_->is_idle() && step_while_idle();
  }
  wake_hosts();
  return true;
}

// Every block waits. Time passes, no faster than on the wall if the host may yet act, and they look again.
bool Engine::step_while_idle() {
  if (dispatcher_->notice_exits()) return true;
  if (!waiting_hosts_.empty() && (!host_is_still_ || host_is_still_()) && dispatcher_->skip_time()) return true;
  const Clock::time_point now = Clock::now();
  if (dispatcher_->has_moved()) {
    // The device has been at work since it last idled, and has kept its own time.
    idle_since_ = clock_kept_ = now;
    next_look_ = now + kShortestLookInterval;
  }
  if (!dispatcher_->was_restless() && now < next_look_) return false;
  // Compiling takes time that a program does not lose on a GPU, and so does a machine that keeps this thread waiting.
  clock_kept_ = is_running_a_tool() ? now : std::max(clock_kept_, now - 2 * kLongestLookInterval);
  dispatcher_->pass_time(std::chrono::nanoseconds(now - std::exchange(clock_kept_, now)).count() *
                         machine_->gpu.clock_mhz / 1000);
  next_look_ = now + std::clamp<Clock::duration>((now - idle_since_) / 16, kShortestLookInterval, kLongestLookInterval);
  dispatcher_->stir();
  return true;
}

void Engine::rest(Lock& lock, std::condition_variable& signal, Clock::duration longest) {
  const Clock::time_point now = Clock::now();
  const bool looks = dispatcher_->is_idle() && next_look_ > now;
  signal.wait_until(lock, looks ? next_look_ : now + longest);
}

void Engine::work() {
  const DefaultFloatMode float_mode;
  Lock held = lock();
  uint64_t progress = 0;
  for (unsigned steps = 0; !stopping_; ++steps) {
    const bool worked = step(held);
    if (worked && steps % 64 != 0) continue;
    const Clock::time_point now = Clock::now();
    const bool has_work = !dispatcher_->grids().empty() || !posted_.empty();
    if (std::exchange(progress, dispatcher_->progress()) != dispatcher_->progress() || has_work) last_work_ = now;
    note_progress(now);
    if (heartbeat_ && !paused_ && now - last_heartbeat_ > kHeartbeat) {
      last_heartbeat_ = now;
      heartbeat_(held);
    } else if (worked) {
      continue;
    } else if (now - last_work_ < kNapsAfterWork) {
      // While hosts take all the cores, they would only be interrupted.
      rest(held, work_signal_, waiting_hosts_.size() >= jobs_ ? kLongestLookInterval : kNap);
    } else {
      if (heartbeat_) heartbeat_(held);
      if (!dispatcher_->grids().empty() || !posted_.empty() || stopping_) continue;
      ++sleeping_;
      work_signal_.wait(held);
      --sleeping_;
      last_work_ = Clock::now();
    }
  }
}

void Engine::note_progress(Clock::time_point now) {
  if (std::exchange(progress_seen_, dispatcher_->progress()) == dispatcher_->progress()) return;
  stall_time_ = now;
  stalls_ = 0;
}

bool Engine::seems_stuck() {
  if (dispatcher_->parked().empty() && running_ == 0 && !dispatcher_->grids().empty()) return false;
  const Clock::time_point now = Clock::now();
  note_progress(now);
  const Clock::duration patience = dispatcher_->is_idle() ? kPatienceWhenIdle : kPatienceWhenBusy;
  if (paused_ || now - stall_time_ < patience * (1 << std::min(stalls_, kMostDoublings))) return false;
  ++stalls_;
  stall_time_ = now;
  return true;
}

bool Engine::work_until(Lock& lock, const std::function<bool()>& done) {
  const DefaultFloatMode float_mode;
  waiting_hosts_.push_back(&done);
  bool stuck = seeded_ && !seeded_->work_until(lock, done);
  while (!seeded_ && !stuck && !done()) {
    const uint64_t progress = dispatcher_->progress();
    if (!step(lock)) rest(lock, host_signal_, kPatienceWhenIdle);
    stuck = dispatcher_->progress() == progress && !done() && seems_stuck();
  }
  std::erase(waiting_hosts_, &done);
  return !stuck;
}

Engine::Pause::Pause(Engine& engine, Lock& lock) : engine_(engine) {
  while (engine.paused_) engine.host_signal_.wait(lock);
  engine.paused_ = true;
  while (engine.running_ > 0) engine.host_signal_.wait(lock);
  engine.dispatcher_->receive_all();
  seat_ = engine.take_seat();
}

Engine::Pause::~Pause() {
  seat_->processor.set_mode({});
  engine_.seats_.push_back(std::move(seat_));
  engine_.paused_ = false;
  engine_.stall_time_ = Clock::now();
  engine_.dispatcher_->stir();
  engine_.host_signal_.notify_all();
}

std::optional<unsigned> Engine::Pause::seeded_attempts() const {
  return engine_.seeded_ ? engine_.seeded_->attempts() : std::nullopt;
}

void Engine::Pause::run_posted_work() const {
  while (has_posted_work()) {
    const Posted posted = std::move(engine_.posted_.front());
    engine_.posted_.pop_front();
    posted.work();
    posted.finished();
  }
}

}  // namespace gridlock::engine
