#include "engine/seeded.h"

#include <fmt/core.h>

#include <algorithm>

namespace gridlock::engine {
namespace {

using namespace std::chrono_literals;
using schedule::Decision;
using schedule::Kind;

// A host that polls must see the device get on.
constexpr uint64_t kMostCallsWithoutTurn = 32;
constexpr uint64_t kMostTurnsInACall = 1 << 12;
constexpr uint64_t kTicksInAnIdleCall = 1 << 16;
constexpr uint64_t kLongestIdleCall = uint64_t{1} << 28;
// Counted in turns of each parked cluster: how long anything is held back from a device that gets nowhere, and how
// long such a device runs before a hang is looked for.
constexpr uint64_t kRoundsHeld = 32;
constexpr uint64_t kRoundsBeforeProof = 64;
constexpr unsigned kAttemptsByCount = 6;
// A host that can see none of the device's memory has no reason to wait for it, unless it is for a callback.
constexpr auto kAbsenceIfWatching = 30ms;
constexpr auto kAbsence = 300ms;
constexpr uint64_t kForEver = UINT64_MAX;
constexpr auto kNap = 2ms;
constexpr auto kHeartbeat = 250ms;
// In turns of each parked cluster again: how long a launch in focus may get nowhere before the host goes on.
constexpr uint64_t kRoundsInFocus = 1 << 10;

uint64_t hash_of(const memory::AddressSpace& memory) {
  uint64_t hash = 0;
  for (const memory::Allocation& allocation : memory.live()) {
    const std::string_view bytes(reinterpret_cast<const char*>(allocation.storage), allocation.bytes);
    hash = schedule::scramble(hash, std::hash<std::string_view>()(bytes));
  }
  return hash;
}

}  // namespace

Engine::Seeded::Seeded(Engine& engine, std::shared_ptr<const schedule::Policy> policy)
    : engine_(engine),
      dispatcher_(*engine.dispatcher_),
      policy_(std::move(policy)),
      in_force_(policy_->focus() ? policy_->plain(false) : *policy_),
      steering_(dispatcher_, in_force_, *engine.machine_),
      stage_(policy_->focus() ? Stage::kBefore : Stage::kPast) {}

void Engine::Seeded::send(Launch launch) {
  if (stage_ != Stage::kPast) watch_for_focus(launch);
  steering_.send(std::move(launch));
}

// The focus takes in the launches of other streams that are ready beside the matching one.
void Engine::Seeded::watch_for_focus(Launch& launch) {
  if (policy_->focus()->matches(launch.program->origin().name)) stage_ = Stage::kDue;
  ++in_focus_;
  launch.finished = [this, finished = std::move(launch.finished)](std::optional<abi::Fault> fault) {
    faulted_ |= fault.has_value();
    if (--in_focus_ == 0 && stage_ == Stage::kPast) in_force_ = policy_->plain(true);
    finished(fault);
  };
}

// A copy of the process has no other thread, and shares what the program has mapped as shared, which only registered
// memory can be. Observers may keep their findings until the program ends.
bool Engine::Seeded::can_rehearse() const {
  return !several_hosts_ && !engine_.is_observed() &&
         std::ranges::count(engine_.machine_->memory.live(), memory::Kind::kRegistered, &memory::Allocation::kind) == 0;
}

void Engine::Seeded::enter_focus(Lock& lock) {
  stage_ = Stage::kPast;
  if (in_focus_ == 0) return;
  if (!seat_) seat_ = engine_.take_seat();
  const schedule::Focus::Rehearse rehearse = [&](const schedule::Schedule& schedule) {
    return run_focus(lock, schedule::Policy(schedule)) ? std::optional(hash_of(engine_.machine_->memory))
                                                       : std::nullopt;
  };
  policy_->focus()->reached(can_rehearse() ? rehearse : nullptr);
  run_focus(lock, *policy_);
}

// The launches run without a break, so that a run does just what its rehearsal did. Returns whether they simply ended.
// If not, they may be waiting for the host, and the run goes on like any other.
bool Engine::Seeded::run_focus(Lock& lock, const schedule::Policy& policy) {
  in_force_ = policy;
  turns_ = 0;
  while (in_focus_ > 0 && turns_ < kRoundsInFocus * (dispatcher_.parked().size() + 1) && advance(lock)) {
  }
  return in_focus_ == 0 && !faulted_;
}

bool Engine::Seeded::has_work() const {
  return !dispatcher_.grids().empty() || steering_.has_launches_on_their_way() || !engine_.posted_.empty();
}

void Engine::Seeded::note_progress() {
  if (std::exchange(progress_, dispatcher_.progress()) == dispatcher_.progress()) return;
  turns_ = turns_held_ = idle_ticks_ = attempts_ = 0;
}

bool Engine::Seeded::hold_copy_for_a_turn() {
  // Half of the late copies land in the middle of the kernels beside them.
  const auto turns_of = [](Decision decision) { return decision.draw % 2 == 0 ? kForEver : 1 + decision.draw / 2 % 8; };
  const auto describe = [&](Decision decision) {
    return fmt::format("copy or memset {} lands {}", copies_ + 1,
                       turns_of(decision) == kForEver ? "only when the kernels beside it can do no more"
                                                      : "while the kernels beside it run");
  };
  const bool has_rivals = !dispatcher_.grids().empty() || steering_.has_launches_on_their_way();
  if (!turns_before_copy_) {
    const auto decision = has_rivals ? steering_.decide(Kind::kLateCopy, {copies_}, describe) : std::nullopt;
    turns_before_copy_ = decision ? turns_of(*decision) : 0;
  }
  if (*turns_before_copy_ == 0) return false;
  --*turns_before_copy_;
  return true;
}

bool Engine::Seeded::run_copy(Lock& lock) {
  if (engine_.posted_.empty()) return false;
  ++copies_;
  turns_before_copy_.reset();
  engine_.run_posted(lock);
  return true;
}

bool Engine::Seeded::run_turn(Lock& lock) {
  if (!seat_) seat_ = engine_.take_seat();
  if (!steering_.assign(seat_->assignment, seat_->processor)) return false;
  engine_.run_assignment(lock, *seat_);
  ++turns_;
  ++turns_held_;
  return true;
}

// False if the device has nothing to do but wait, or another thread runs it.
bool Engine::Seeded::step(Lock& lock) {
  if (stage_ != Stage::kDue || !is_free()) return advance(lock);
  enter_focus(lock);
  return true;
}

bool Engine::Seeded::advance(Lock& lock) {
  if (!is_free()) return false;
  const auto let_go = [&] {
    turns_held_ = 0;
    return steering_.release_some() || run_copy(lock);
  };
  const bool worked = (!engine_.posted_.empty() && !hold_copy_for_a_turn() && run_copy(lock)) ||
                      (turns_held_ > kRoundsHeld * (dispatcher_.parked().size() + 1) && let_go()) || run_turn(lock) ||
                      let_go() || dispatcher_.notice_exits();
  note_progress();
  if (worked) {
    calls_without_turn_ = 0;
    engine_.wake_hosts();
  }
  return worked;
}

void Engine::Seeded::catch_up(Lock& lock, uint64_t turns) {
  const DefaultFloatMode float_mode;
  if (dispatcher_.is_idle()) {
    // The host may have written something, and its call has taken time.
    const uint64_t ticks = std::clamp(idle_ticks_ / 4, kTicksInAnIdleCall, kLongestIdleCall);
    idle_ticks_ += ticks;
    dispatcher_.pass_time(ticks);
    dispatcher_.stir();
  }
  while (turns-- > 0 && step(lock)) {
  }
}

void Engine::Seeded::note_host_call(Lock& lock, bool begins) {
  if (!begins) {
    --hosts_inside_;
    host_left_ = Clock::now();
    return;
  }
  ++hosts_inside_;
  if (calls_++ == 0) first_host_ = std::this_thread::get_id();
  if (first_host_ != std::this_thread::get_id() && !std::exchange(several_hosts_, true)) {
    engine_.machine_->sink.note(
        {.message = "several host threads call CUDA, and no seed orders them: a replay is only approximate"});
  }
  if (!has_work()) return;
  const auto describe = [&](Decision) {
    return fmt::format("the GPU gets on with its work before CUDA call {}", calls_);
  };
  if (const auto decision = steering_.decide(Kind::kCatchUp, {calls_}, describe)) {
    catch_up(lock, decision->draw % 2 == 0 ? kMostTurnsInACall : uint64_t{1} << decision->draw / 2 % 8);
  } else if (++calls_without_turn_ > kMostCallsWithoutTurn) {
    catch_up(lock, kMostTurnsInACall);
  }
}

// The proof runs warps, so it must come at the same moments in every run. Once it has failed that often, the device
// waits for the host or for time, and then the wall clock cannot be avoided.
bool Engine::Seeded::is_time_to_look_for_hang(bool idle) {
  if (!is_free() || dispatcher_.parked().empty()) return false;
  const uint64_t patience =
      (kRoundsBeforeProof << std::min(attempts_, 2 * kAttemptsByCount)) * dispatcher_.parked().size();
  const bool is_due = idle ? attempts_ < kAttemptsByCount || engine_.seems_stuck() : turns_ > patience;
  if (!is_due) return false;
  steering_.release_all();
  ++attempts_;
  turns_ = 0;
  return true;
}

std::optional<unsigned> Engine::Seeded::attempts() const {
  return attempts_ <= kAttemptsByCount ? std::optional(attempts_) : std::nullopt;
}

bool Engine::Seeded::work_until(Lock& lock, const std::function<bool()>& done) {
  // The host may have written what the device waits for.
  if (is_free() && dispatcher_.is_idle()) dispatcher_.stir();
  while (!done()) {
    bool idle = !step(lock);
    if (idle && is_free() && dispatcher_.is_idle() && (!engine_.host_is_still_ || engine_.host_is_still_()))
      idle = !dispatcher_.skip_time();
    if (done()) break;
    if (is_time_to_look_for_hang(idle)) return false;
    if (!idle || (is_free() && dispatcher_.is_idle() && engine_.step_while_idle())) continue;
    engine_.rest(lock, engine_.host_signal_, kNap);
    if (!done() && !has_work() && engine_.seems_stuck()) return false;
  }
  return true;
}

bool Engine::Seeded::host_stays_away() const {
  const auto absence = engine_.machine_->memory.any_host_visible() ? kAbsenceIfWatching : kAbsence;
  return hosts_inside_ == 0 && engine_.waiting_hosts_.empty() && Clock::now() - host_left_ > absence;
}

void Engine::Seeded::stand_by() {
  const DefaultFloatMode float_mode;
  Lock held = engine_.lock();
  while (!engine_.stopping_) {
    const bool steps_in = has_work() && host_stays_away();
    const bool worked = steps_in && (step(held) || (is_free() && dispatcher_.is_idle() && engine_.step_while_idle()));
    if (engine_.heartbeat_ && !engine_.paused_ && Clock::now() - engine_.last_heartbeat_ > kHeartbeat) {
      engine_.last_heartbeat_ = Clock::now();
      engine_.heartbeat_(held);
    }
    if (!worked) engine_.rest(held, engine_.work_signal_, steps_in ? kNap : kAbsenceIfWatching / 2);
  }
}

}  // namespace gridlock::engine
