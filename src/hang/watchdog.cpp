#include "hang/watchdog.h"

#include <fmt/core.h>

#include <algorithm>

#include "hang/diagnosis.h"
#include "hang/host_calls.h"
#include "hang/proof.h"
#include "hang/witness.h"
#include "hang/wording.h"
#include "support/process.h"
#include "support/wording.h"

namespace gridlock::hang {
namespace {

using namespace std::chrono_literals;

constexpr auto kProgressLineAfter = 1s;
constexpr auto kStatusNoteAfter = 5s;
constexpr auto kHostJudgedEvery = 2ms;

std::string doubt_text(const Doubt& doubt) {
  const std::string loop = "the loop at " + line_text(doubt.where);
  switch (doubt.kind) {
      // clang-format off
    case Doubt::Kind::kCounting: return loop + " counts, and may end when the count runs out";
    case Doubt::Kind::kChanging: return "the state of " + loop + " has not repeated";
    case Doubt::Kind::kTimed: return loop + " depends on the clock or the heap, and may yet end";
    case Doubt::Kind::kMemoryChanges: return loop + " depends on memory that keeps changing";
    default: return "threads are still moving";
      // clang-format on
  }
}

bool another_process_can_write(std::span<const Wait> waits) {
  std::set<uint64_t> pages;
  for (const Wait& wait : waits) {
    for (const Spot& spot : wait.watched) {
      if (spot.place.host_visible) pages.insert(spot.place.address & ~uint64_t{4095});
    }
  }
  return std::ranges::any_of(pages, is_shared_with_other_processes);
}

// Long arithmetic is slow, not suspicious.
bool only_counts(const engine::Dispatcher& dispatcher) {
  for (const auto& cluster : dispatcher.parked()) {
    for (const engine::Block& block : cluster->blocks()) {
      for (const Wait& wait : current_waits(block)) {
        if (wait.kind == Wait::Kind::kLoop && wait.info().loops[wait.loop].counted &&
            !wait.info().loops[wait.loop].polls)
          return true;
      }
    }
  }
  return false;
}

}  // namespace

Watchdog::Watchdog(device::Context& context, std::function<void()> end)
    : context_(context), end_(std::move(end)), host_(context) {
  const engine::Lock lock = context.lock();
  host_.engine_mutex = lock.mutex();
  context.host_threads().on_stall([this](engine::Lock& held) { look_for_hang(held); });
  context.engine().on_heartbeat([this](engine::Lock& held) { heartbeat(held); });
  context.engine().watch_host([this] { return host_is_still(); });
}

Watchdog::Clock::duration Watchdog::time_without_progress() {
  const uint64_t progress = context_.engine().dispatcher().progress();
  if (std::exchange(progress_, progress) != progress || context_.engine().dispatcher().grids().empty()) {
    progress_time_ = Clock::now();
    host_judged_ = {};
    host_.restart();
    noted_ = false;
    unproved_.clear();
  }
  return Clock::now() - progress_time_;
}

bool Watchdog::host_is_still() {
  std::ignore = time_without_progress();
  if (Clock::now() - host_judged_ > kHostJudgedEvery) {
    host_still_ = host_.opinion(context_.memory().any_host_visible()).helper.empty();
    host_judged_ = Clock::now();
  }
  return host_still_;
}

void Watchdog::look_for_hang(engine::Lock& lock) {
  const Clock::duration stuck_for = time_without_progress();
  engine::Dispatcher& dispatcher = context_.engine().dispatcher();
  if (dispatcher.grids().empty() || dispatcher.has_unstarted()) return;
  const engine::Engine::Pause pause(context_.engine(), lock);
  // The host is judged first: whatever it wrote before it fell asleep, the proof then sees.
  const HostWatch::Opinion of_device_memory = host_.opinion(false);
  const HostWatch::Opinion of_host_memory = host_.opinion(true);
  const auto proof = prove_stuck(pause, stuck_for / 8 + 1ms, asked_);
  if (const auto* doubt = std::get_if<Doubt>(&proof)) {
    unproved_ = doubt_text(*doubt);
    return;
  }

  const auto& waits = std::get<std::vector<Wait>>(proof);
  const std::vector<Crowd> crowds = gather_crowds(waits, pause.machine(), true);
  const HostWatch::Opinion& opinion =
      std::ranges::any_of(crowds, &Crowd::host_visible) ? of_host_memory : of_device_memory;
  // With several grids, the host may be waiting only for one that it can still release.
  const bool beyond_help = dispatcher.grids().size() == 1 && std::ranges::any_of(crowds, &Crowd::beyond_help);
  const auto& blocked = context_.host_threads().blocked();
  const bool host_waits = std::ranges::none_of(blocked, &device::BlockedCall::released) && !context_.callbacks().busy();
  unproved_ =
      another_process_can_write(waits) ? "another process may yet write what the kernel waits for" : opinion.helper;
  if (!host_waits || (!unproved_.empty() && !beyond_help)) return;

  context_.engine().flush_output();
  if (witness_ != nullptr) witness_->standing(crowds, true);
  Verdict verdict = diagnose(context_, pause, crowds);
  if (witness_ != nullptr) witness_->hung(verdict);
  report::Finding& finding = verdict.finding;
  if (opinion.assumed_idle > 0 && !beyond_help) {
    finding.facts.push_back(
        {"assumed", fmt::format("that no sleeping host thread that has never called CUDA starts to; there {} {}.",
                                opinion.assumed_idle == 1 ? "is" : "are", opinion.assumed_idle)});
  }
  if (!beyond_help) allow_for_host_operations(finding, context_);
  context_.sink().finding(finding);
  end_();
}

void Watchdog::heartbeat(engine::Lock& lock) {
  const auto& grids = context_.engine().dispatcher().grids();
  const uint64_t oldest = grids.empty() ? engine::kNever : grids.front().serial;
  if (std::exchange(shown_grid_, oldest) != oldest) shown_since_ = Clock::now();
  const bool shows = !grids.empty() && Clock::now() - shown_since_ > kProgressLineAfter;
  if (std::exchange(showing_, shows) || shows) {
    context_.sink().progress(shows ? fmt::format("{} of {} done in {}", grids.front().finished,
                                                 counted(grids.front().blocks(), "block"), grids.front().name())
                                   : "");
  }

  if (is_running_a_tool()) progress_time_ = Clock::now();
  if (time_without_progress() < kStatusNoteAfter || std::exchange(noted_, true)) return;
  const engine::Engine::Pause pause(context_.engine(), lock);
  if (only_counts(pause.dispatcher())) return;
  if (std::optional<report::Finding> note = describe(pause)) {
    note->message = fmt::format("no block has started or ended for {} seconds, but no hang is proved; {}",
                                kStatusNoteAfter.count(), note->message);
    note->help = {"gridlock goes on. Use --time-limit to stop such a run."};
    context_.sink().note(*note);
  }
}

std::optional<report::Finding> Watchdog::standing() {
  if (is_running_a_tool())
    return {{.message = "a kernel is still being compiled; the cache keeps those that were finished"}};
  asked_ = true;
  engine::Lock lock = context_.lock();
  asked_ = false;
  return describe(engine::Engine::Pause(context_.engine(), lock));
}

std::optional<report::Finding> Watchdog::describe(const engine::Engine::Pause& pause) {
  engine::Dispatcher& dispatcher = pause.dispatcher();
  if (dispatcher.grids().empty()) return std::nullopt;
  std::vector<Wait> waits;
  for (const auto& cluster : dispatcher.parked()) {
    for (const engine::Block& block : cluster->blocks())
      std::ranges::move(current_waits(block), std::back_inserter(waits));
  }
  const std::string& kernel = dispatcher.grids().front().name();
  report::Finding finding{.message = kernel + " is still running", .kernel = kernel};
  const std::vector<Crowd> crowds = gather_crowds(waits, pause.machine(), false);
  if (witness_ != nullptr) witness_->standing(crowds, false);
  const auto in_loop = std::ranges::find(crowds, Crowd::Needs::kNothing, &Crowd::needs);
  if (!crowds.empty()) add_labels(finding, crowds, in_loop == crowds.end() ? crowds[0] : *in_loop);

  constexpr size_t kMostGrids = 3;
  size_t shown = 0;
  for (const engine::Grid& grid : dispatcher.grids()) {
    const uint64_t placed = grid.scheduler->placed(grid.id);
    if (++shown > kMostGrids) break;
    finding.facts.push_back({"blocks", fmt::format("{} ended, {} resident and {} queued in {}", grid.finished,
                                                   placed - grid.finished, grid.blocks() - placed, grid.name())});
  }
  std::ranges::move(describe_blocked_calls(context_), std::back_inserter(finding.facts));
  std::ignore = time_without_progress();
  const std::string why = context_.host_threads().blocked().empty() ? host_.opinion(true).helper : unproved_;
  if (!why.empty()) finding.facts.push_back({"no proof", why});
  return finding;
}

}  // namespace gridlock::hang
