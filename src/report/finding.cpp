#include "report/finding.h"

#include <algorithm>
#include <array>

namespace gridlock::report {
namespace {

struct CauseRow {
  Cause cause;
  std::string_view name;
  Outcome outcome;
};

constexpr auto kCauses = std::to_array<CauseRow>({
    {Cause::kResidency, "residency", Outcome::kHang},
    {Cause::kStreamOrder, "stream-order", Outcome::kHang},
    {Cause::kBarrier, "barrier", Outcome::kHang},
    {Cause::kLockstep, "lockstep", Outcome::kHang},
    {Cause::kNoSignal, "no-signal", Outcome::kHang},
    {Cause::kEndlessLoop, "endless-loop", Outcome::kHang},
    {Cause::kBarrierDivergence, "barrier-divergence", Outcome::kFinding},
    {Cause::kSyncMask, "sync-mask", Outcome::kFinding},
    {Cause::kInvalidLaunch, "invalid-launch", Outcome::kFinding},
    {Cause::kOutOfBounds, "out-of-bounds", Outcome::kFinding},
    {Cause::kMisaligned, "misaligned", Outcome::kFinding},
    {Cause::kUseAfterFree, "use-after-free", Outcome::kFinding},
    {Cause::kHostAccess, "host-access", Outcome::kFinding},
    {Cause::kRace, "race", Outcome::kFinding},
    {Cause::kUninit, "uninit", Outcome::kFinding},
    {Cause::kLeak, "leak", Outcome::kFinding},
    {Cause::kScheduleDependent, "schedule-dependent", Outcome::kFinding},
    {Cause::kUnsupported, "unsupported", Outcome::kUnsupported},
    {Cause::kTimeLimit, "time-limit", Outcome::kTimeLimit},
    {Cause::kStatus, "status", Outcome::kPass},
});
static_assert(kCauses.size() == static_cast<size_t>(Cause::kStatus) + 1);
static_assert(std::ranges::is_sorted(kCauses, {}, &CauseRow::cause));

}  // namespace

std::string_view name_of(Cause cause) { return kCauses.at(static_cast<size_t>(cause)).name; }

Outcome outcome_of(Cause cause) { return kCauses.at(static_cast<size_t>(cause)).outcome; }

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames = {"hang", "finding", "unsupported", "time-limit", "pass"};
  return kNames.at(static_cast<size_t>(outcome));
}

std::optional<Cause> cause_named(std::string_view name) {
  const auto* row = std::ranges::find(kCauses, name, &CauseRow::name);
  return row == kCauses.end() ? std::nullopt : std::optional(row->cause);
}

std::vector<std::string> verdict_names() {
  std::vector<std::string> names;
  for (const CauseRow& row : kCauses) {
    if (row.outcome <= Outcome::kFinding) names.emplace_back(row.name);
  }
  return names;
}

}  // namespace gridlock::report
