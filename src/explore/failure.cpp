#include "explore/failure.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "explore/reduce.h"
#include "support/wording.h"

namespace gridlock::explore {
namespace {

using namespace std::chrono_literals;
using schedule::Kind;

// A longer list would not fit on a command line.
constexpr size_t kMostDecisionsListed = 4096;
constexpr size_t kMostDecisionsReplayed = 16;
constexpr size_t kMostSteps = 6;

std::vector<std::string> kinds_of(const std::vector<std::string>& decisions) {
  std::set<Kind> kinds;
  for (const std::string& decision : decisions) kinds.insert(schedule::kind_of(decision).value());
  std::vector<std::string> names;
  names.reserve(kinds.size());
  for (const Kind kind : kinds) names.emplace_back(name_of(kind));
  return names;
}

}  // namespace

Symptom Symptom::of(const report::Finding& finding) {
  const SourceLine where = finding.labels.empty() ? SourceLine{} : finding.labels.front().where;
  return {finding.cause, finding.kernel, where.file, where.line};
}

const report::Finding* Symptom::finding_in(const Trial& trial) const {
  const auto found = std::ranges::find(trial.report.findings(), *this, of);
  return found == trial.report.findings().end() ? nullptr : &*found;
}

bool Symptom::shows_in(const Trial& trial) const {
  return cause == report::Cause::kScheduleDependent ? trial.failed_by_itself() : finding_in(trial) != nullptr;
}

// What is left of a schedule may run for ever, with nothing to prove.
Shrinker::Shrinker(Runner& runner, supervisor::Plan plan, Symptom symptom, Trial trial)
    : runner_(runner), plan_(std::move(plan)), symptom_(std::move(symptom)), trial_(std::move(trial)) {
  plan_.time_limit = 10s + 20 * trial_.took;
}

bool Shrinker::fails_with(std::optional<Decisions> decisions) {
  bool fails = false;
  const auto judge = [&](Trial trial) {
    fails = symptom_.shows_in(trial);
    if (fails) trial_ = std::move(trial);
  };
  runner_.start(plan_, {trial_.schedule.seed, trial_.schedule.order, std::move(decisions)}, judge, true);
  runner_.finish_all();
  told_ |= fails;
  return fails;
}

Shrinker::Decisions Shrinker::decisions_taken() const {
  Decisions decisions;
  std::set<std::string_view> seen;
  for (const schedule::Event& event : trial_.events) {
    if (schedule::kind_of(event.name) && seen.insert(event.name).second) decisions.push_back(event.name);
  }
  return decisions;
}

bool Shrinker::survives_index_placement() {
  Decisions others;
  for (size_t kind = 0; kind < schedule::kKinds; ++kind) {
    if (static_cast<Kind>(kind) != Kind::kPlacement) others.emplace_back(name_of(static_cast<Kind>(kind)));
  }
  return trial_.schedule.order == schedule::Order::kIndex || fails_with(others);
}

// Whole kinds go first: there are few, and each takes many decisions with it.
void Shrinker::shrink(Clock::time_point deadline) {
  if (!told_ && !fails_with(trial_.schedule.decisions)) {
    repeats_ = runner_.interrupted();
    return;
  }
  const auto suffices = [&](const Decisions& some) { return Clock::now() < deadline && fails_with(some); };
  std::ignore = reduce(kinds_of(decisions_taken()), suffices);
  const Decisions left = decisions_taken();
  if (left.size() == 1 && trial_.schedule.decisions) fails_with(left);  // by its own name, not its kind's
  if (left.size() < 2 || left.size() > kMostDecisionsListed) return;
  Trial by_kinds = trial_;
  if (reduce(left, suffices).size() > kMostDecisionsReplayed) trial_ = std::move(by_kinds);
}

std::vector<report::Fact> Shrinker::story() const {
  if (!repeats_) {
    return {
        {"schedule",
         "the same seed did not fail again: the program also depends on the time, on chance or on its own threads."}};
  }
  std::map<std::string_view, std::string_view> texts;
  for (const schedule::Event& event : trial_.events) texts[event.name] = event.text;
  Decisions steps = decisions_taken();
  const size_t untold = steps.size() - std::min(steps.size(), kMostSteps);
  steps.resize(steps.size() - untold);
  if (std::string missed = schedule::missed_value_at(symptom_.line);
      texts.contains(missed) && symptom_.cause == report::Cause::kNoSignal)
    steps.push_back(std::move(missed));

  std::vector<report::Fact> facts;
  for (const std::string& step : steps)
    facts.push_back({facts.empty() ? "schedule" : "and", fmt::format("{}.", texts[step])});
  if (untold > 0) facts.push_back({"and", counted(untold, "more decision") + ", which could not be left out in time."});
  return facts;
}

}  // namespace gridlock::explore
