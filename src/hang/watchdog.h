#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "engine/turn.h"
#include "hang/host_threads.h"

namespace gridlock::hang {

class Witness;

// Looks for a hang whenever the device seems stuck, and says where things stand when it finds no proof.
class Watchdog {
 public:
  // A proved hang goes to the context's sink, and then `end` must end the process.
  Watchdog(device::Context& context, std::function<void()> end);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  void set_witness(Witness& witness) { witness_ = &witness; }

  // Where every warp and host thread stands; nothing if the device has no work. Takes the engine's lock.
  std::optional<report::Finding> standing();

 private:
  using Clock = std::chrono::steady_clock;

  void look_for_hang(engine::Lock& lock);
  void heartbeat(engine::Lock& lock);
  bool host_is_still();
  [[nodiscard]] Clock::duration time_without_progress();
  std::optional<report::Finding> describe(const engine::Engine::Pause& pause);

  device::Context& context_;
  std::function<void()> end_;
  Witness* witness_ = nullptr;
  HostWatch host_;
  uint64_t progress_ = 0;
  Clock::time_point progress_time_ = Clock::now();
  std::string unproved_;             // why the last attempt failed
  std::atomic<bool> asked_ = false;  // where things stand, which a long proof must not hold up
  bool noted_ = false;
  uint64_t shown_grid_ = engine::kNever;  // the progress line's
  Clock::time_point shown_since_;
  bool showing_ = false;
  Clock::time_point host_judged_;
  bool host_still_ = false;
};

}  // namespace gridlock::hang
