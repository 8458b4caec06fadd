#pragma once

#include "engine/engine.h"
#include "engine/seat.h"
#include "engine/steering.h"

namespace gridlock::engine {

// How the engine runs under a policy. The host's own calls run the device, so the clock on the wall decides nothing
// until the host stays away or the device has nothing to do but wait for it. Everything here needs the engine's lock.
class Engine::Seeded {
 public:
  Seeded(Engine& engine, std::shared_ptr<const schedule::Policy> policy);

  void send(Launch launch);
  void note_host_call(Lock& lock, bool begins);
  // As Engine::work_until.
  bool work_until(Lock& lock, const std::function<bool()>& done);
  // The worker's life: it runs the device for a host that waits without calling CUDA. Takes the lock.
  void stand_by();
  // Nothing once the wall clock has taken over.
  [[nodiscard]] std::optional<unsigned> attempts() const;

 private:
  // Of a run with a focus. One without is always kPast.
  enum class Stage : uint8_t { kBefore, kDue, kPast };

  [[nodiscard]] bool has_work() const;
  [[nodiscard]] bool is_free() const { return !engine_.paused_ && engine_.running_ == 0; }
  bool step(Lock& lock);
  bool advance(Lock& lock);
  void watch_for_focus(Launch& launch);
  void enter_focus(Lock& lock);
  bool run_focus(Lock& lock, const schedule::Policy& policy);
  [[nodiscard]] bool can_rehearse() const;
  bool hold_copy_for_a_turn();  // false once it is to land
  bool run_copy(Lock& lock);
  bool run_turn(Lock& lock);
  void catch_up(Lock& lock, uint64_t turns);
  void note_progress();
  [[nodiscard]] bool is_time_to_look_for_hang(bool idle);
  [[nodiscard]] bool host_stays_away() const;

  Engine& engine_;
  Dispatcher& dispatcher_;
  std::shared_ptr<const schedule::Policy> policy_;
  schedule::Policy in_force_;  // outside its focus, the plain one
  Steering steering_;
  std::unique_ptr<Seat> seat_;

  Stage stage_;
  uint64_t in_focus_ = 0;  // unfinished launches that were ready when the focus began
  bool faulted_ = false;   // one of them

  uint64_t copies_ = 0;
  std::optional<uint64_t> turns_before_copy_;
  uint64_t progress_ = 0;
  uint64_t turns_ = 0;     // since that progress
  unsigned attempts_ = 0;  // to prove a hang, likewise
  uint64_t idle_ticks_ = 0;
  uint64_t turns_held_ = 0;  // since that progress, or since anything held back was let go

  uint64_t calls_ = 0;
  uint64_t calls_without_turn_ = 0;
  unsigned hosts_inside_ = 0;
  Clock::time_point host_left_;
  std::thread::id first_host_;
  bool several_hosts_ = false;
};

}  // namespace gridlock::engine
