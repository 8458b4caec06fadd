#include "hang/proof.h"

#include <algorithm>

#include "engine/seat.h"
#include "hang/watch_sets.h"

namespace gridlock::hang {
namespace {

using Clock = std::chrono::steady_clock;
using Cycles = std::variant<std::vector<Cycle>, Doubt>;

constexpr unsigned kFewestSteps = 5;
constexpr unsigned kMostSteps = 1 << 18;

// Deadlines and counted tries must not run out just because they are being looked at.
bool keeps_time(const engine::Cluster& cluster) {
  return std::ranges::any_of(cluster.blocks(), [](const engine::Block& block) {
    return std::ranges::any_of(block.warps(), [](const engine::Warp& warp) {
      return std::ranges::count(warp.parts, engine::Part::Pace::kPaced, &engine::Part::pace) > 0;
    });
  });
}

class Prover {
 public:
  Prover(const engine::Engine::Pause& pause, std::chrono::nanoseconds effort)
      : dispatcher_(pause.dispatcher()),
        seat_(pause.seat()),
        lockstep_(pause.machine().lockstep),
        effort_(effort),
        seeded_attempts_(pause.seeded_attempts()),
        idle_(dispatcher_.is_idle() || dispatcher_.only_time_passes()) {}

  // Steps each parked cluster by itself, until its cycles show.
  Cycles observe_all(Cells& cells, bool traced, const std::atomic<bool>& interrupted) {
    std::vector<Cycle> all;
    for (size_t left = dispatcher_.parked().size(); left > 0; --left) {
      if (interrupted) return Doubt{};
      Cycles cycles = observe_next(cells, traced);
      if (std::holds_alternative<Doubt>(cycles)) return cycles;
      std::ranges::move(std::get<std::vector<Cycle>>(cycles), std::back_inserter(all));
    }
    return all;
  }

 private:
  Cycles observe_next(Cells& cells, bool traced) {
    engine::Cluster& cluster = *dispatcher_.parked().front();
    const Clock::time_point deadline = Clock::now() + effort_;
    const uint64_t progress = dispatcher_.progress();
    for (size_t index = 0;; index = dispatcher_.parked().size() - 1) {
      Trace trace(cells);
      seat_.processor.set_mode({.observer = &trace, .traced = traced, .single_step = true});
      dispatcher_.assign_parked(seat_.assignment, index);
      seat_.assignment.steps = steps_;
      seat_.run_paused(dispatcher_);
      if (dispatcher_.progress() != progress) return Doubt{};

      Cycles cycles = find_cycles(cluster, trace);
      const auto* doubt = std::get_if<Doubt>(&cycles);
      if (doubt == nullptr) return free_held_lanes(cluster, std::get<std::vector<Cycle>>(cycles)) ? Doubt{} : cycles;
      const bool has_time = seeded_attempts_ ? steps_ < kFewestSteps << 2 * *seeded_attempts_ : Clock::now() < deadline;
      const bool may_look_longer = steps_ < kMostSteps && has_time && (idle_ || !keeps_time(cluster));
      if (doubt->kind != Doubt::Kind::kChanging || !may_look_longer) return cycles;
      steps_ *= 3;
    }
  }

  // From Volta on, lanes do not wait for ever behind others in a loop. Returns whether any did.
  [[nodiscard]] bool free_held_lanes(engine::Cluster& cluster, const std::vector<Cycle>& cycles) const {
    const auto is_held = [](const Cycle& cycle) { return cycle.wait.kind == Wait::Kind::kHeld; };
    if (lockstep_ || std::ranges::none_of(cycles, is_held)) return false;
    for (engine::Block& block : cluster.blocks()) block.release_all_pending_lanes();
    return true;
  }

  engine::Dispatcher& dispatcher_;
  engine::Seat& seat_;
  bool lockstep_;
  std::chrono::nanoseconds effort_;
  std::optional<unsigned> seeded_attempts_;
  bool idle_;
  unsigned steps_ = kFewestSteps;
};

}  // namespace

std::variant<std::vector<Wait>, Doubt> prove_stuck(const engine::Engine::Pause& pause, std::chrono::nanoseconds effort,
                                                   const std::atomic<bool>& interrupted) {
  engine::Dispatcher& dispatcher = pause.dispatcher();
  if (pause.has_posted_work() || dispatcher.parked().empty() || dispatcher.has_unstarted() || dispatcher.notice_exits())
    return Doubt{};
  Prover prover(pause, effort);
  // The plain code shows most reasons for doubt, so every access is traced only in what looks like a hang.
  Cells unused;
  if (const Cycles cycles = prover.observe_all(unused, false, interrupted); std::holds_alternative<Doubt>(cycles))
    return std::get<Doubt>(cycles);

  Cells cells;
  Cycles observed = prover.observe_all(cells, true, interrupted);
  if (const auto* doubt = std::get_if<Doubt>(&observed)) return *doubt;
  auto& cycles = std::get<std::vector<Cycle>>(observed);
  if (auto doubt = judge_memory(cycles, cells)) return *doubt;
  std::vector<Wait> waits;
  for (Cycle& cycle : cycles) waits.push_back(std::move(cycle.wait));
  return waits;
}

}  // namespace gridlock::hang
