#include "report/finding.h"

#include <algorithm>
#include <array>

namespace gridlock::report {
namespace {

struct CauseRow {
  Cause cause;
  std::string_view name;
  Outcome outcome;
  std::string_view summary;
};

constexpr auto kCauses = std::to_array<CauseRow>({
    {Cause::kResidency, "residency", Outcome::kHang, "Resident blocks wait for blocks that cannot start"},
    {Cause::kStreamOrder, "stream-order", Outcome::kHang,
     "A kernel waits for work, or for a host, that is held up behind it"},
    {Cause::kBarrier, "barrier", Outcome::kHang, "A barrier cannot complete"},
    {Cause::kLockstep, "lockstep", Outcome::kHang,
     "Lanes wait for others of their own warp, on a GPU from before Volta"},
    {Cause::kNoSignal, "no-signal", Outcome::kHang, "Threads wait for a value that no thread will write"},
    {Cause::kEndlessLoop, "endless-loop", Outcome::kHang, "Nothing can end a loop"},
    {Cause::kBarrierDivergence, "barrier-divergence", Outcome::kFinding,
     "Threads meet at an aligned barrier from different instructions"},
    {Cause::kSyncMask, "sync-mask", Outcome::kFinding, "A warp operation's mask does not match the lanes that run it"},
    {Cause::kInvalidLaunch, "invalid-launch", Outcome::kFinding,
     "A launch is refused, or grid.sync() lacks a cooperative one"},
    {Cause::kOutOfBounds, "out-of-bounds", Outcome::kFinding, "An access lies outside its allocation"},
    {Cause::kMisaligned, "misaligned", Outcome::kFinding, "An access is not aligned to its size"},
    {Cause::kUseAfterFree, "use-after-free", Outcome::kFinding, "An access reaches freed memory"},
    {Cause::kHostAccess, "host-access", Outcome::kFinding, "The host touches device memory"},
    {Cause::kRace, "race", Outcome::kFinding, "Nothing orders two accesses, and one of them writes"},
    {Cause::kUninit, "uninit", Outcome::kFinding, "A kernel uses memory that was never written"},
    {Cause::kLeak, "leak", Outcome::kFinding, "Memory is never freed"},
    {Cause::kScheduleDependent, "schedule-dependent", Outcome::kFinding, "The program fails in some schedules only"},
    {Cause::kUnsupported, "unsupported", Outcome::kUnsupported, "The program needs something that gridlock lacks"},
    {Cause::kTimeLimit, "time-limit", Outcome::kTimeLimit, "The run was stopped with nothing proved"},
    {Cause::kStatus, "status", Outcome::kPass, "A remark on the run"},
});
static_assert(kCauses.size() == static_cast<size_t>(Cause::kStatus) + 1);
static_assert(std::ranges::is_sorted(kCauses, {}, &CauseRow::cause));

}  // namespace

std::string_view name_of(Cause cause) { return kCauses.at(static_cast<size_t>(cause)).name; }

std::string_view summary_of(Cause cause) { return kCauses.at(static_cast<size_t>(cause)).summary; }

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
