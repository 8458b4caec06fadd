#include "explore/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "explore/failure.h"
#include "support/wording.h"

namespace gridlock::explore {
namespace {

using namespace std::chrono_literals;
using report::Cause;
using report::Finding;
using report::Outcome;
using Verdict = report::Report::GpuVerdict;

constexpr auto kTimeToShrink = 4s;  // for all failures together
constexpr size_t kMostStories = 4;
constexpr size_t kTriesAtIndexPlacement = 2;

// One symptom on one GPU.
struct Case {
  const Target* target;
  size_t runs;
  Shrinker shrinker;
};

// How a case counts.
enum class Standing : uint8_t { kCounts, kOutOfIndexOrder, kCannotLaunch };

std::string ending_text(const Trial& trial) {
  if (trial.signal != 0) return fmt::format("is killed by signal {} ({})", trial.signal, strsignal(trial.signal));
  return fmt::format("exits with status {}", trial.report.program_exit.value_or(0));
}

Finding dependence_on_schedule(const Case& found) {
  return {
      .cause = Cause::kScheduleDependent,
      .message = fmt::format("on {} the program {} in some schedules, and succeeds in others", found.target->gpu.name,
                             ending_text(found.shrinker.trial())),
      .help = {"the replay shows the program's own output. Look for a missing barrier, atomic or stream dependency."},
      .replay = found.shrinker.trial().replay};
}

// Of a refused launch, without the kernel's name.
std::string reason_in(const Finding& refusal) {
  constexpr std::string_view kLead = " is refused: ";
  const size_t lead = refusal.message.find(kLead);
  return lead == std::string::npos ? refusal.message : refusal.message.substr(lead + kLead.size());
}

// Those in index order come first.
std::map<Symptom, std::vector<const Trial*>> failures_on(const Target& target) {
  std::map<Symptom, std::vector<const Trial*>> failures;
  const bool depends = target.depends_on_schedule();
  for (const schedule::Order order : {schedule::Order::kIndex, schedule::Order::kAny}) {
    for (const auto& [run, trial] : target.trials) {
      if (trial.schedule.order != order) continue;
      if (depends && trial.failed_by_itself()) failures[{Cause::kScheduleDependent}].push_back(&trial);
      for (const Finding& finding : trial.report.findings()) {
        auto& trials = failures[Symptom::of(finding)];
        if (trials.empty() || trials.back() != &trial) trials.push_back(&trial);
      }
    }
  }
  return failures;
}

class Conclusion {
 public:
  Conclusion(Runner& runner, std::span<const Target> targets, const Budget& budget)
      : runner_(runner),
        targets_(targets),
        budget_(budget),
        any_can_launch_(!std::ranges::all_of(targets, &Target::cannot_launch)) {}

  Summary draw() {
    for (const Target& target : targets_) {
      add_runs(target);
      for (const auto& [symptom, trials] : failures_on(target)) classify(target, symptom, trials);
    }
    // The order of their first finding keeps each run's root cause ahead of what follows from it.
    std::ranges::sort(groups_, {},
                      [](const Group& group) { return std::tie(group.standing, group.position, group.symptom); });
    deadline_ = Clock::now() + kTimeToShrink;
    for (Group& group : groups_) tell(group);
    for (const Target& target : targets_) report_.gpus.push_back(verdict_on(target));
    const auto [target, trial] = describe_main_run();
    return {std::move(report_), target, trial == nullptr ? std::nullopt : std::optional(trial->schedule)};
  }

 private:
  struct Group {
    Standing standing;
    Symptom symptom;
    ptrdiff_t position;  // among the findings of a run
    std::vector<Case> cases;
  };

  void add_runs(const Target& target) {
    const bool depends = target.depends_on_schedule();
    for (const auto& [run, trial] : target.trials) {
      const Outcome outcome = depends && trial.failed_by_itself() ? Outcome::kFinding : trial.report.outcome();
      report_.runs.push_back({target.gpu.id, std::string(name_of(trial.schedule.order)), trial.schedule.seed, outcome});
      report_.stopped |= trial.report.stopped;
      for (Finding note : trial.report.notes()) {
        if (note.cause == Cause::kTimeLimit) note.replay = trial.replay;
        if (noted_.emplace(Symptom::of(note), note.labels.empty() ? note.message : "").second) report_.add_note(note);
      }
    }
  }

  void classify(const Target& target, const Symptom& symptom, const std::vector<const Trial*>& trials) {
    const auto shrinker_of = [&](const Trial* trial) { return Shrinker(runner_, target.plan, symptom, *trial); };
    const auto file = [&](Standing standing, Shrinker shrinker) {
      add_case(standing, symptom, {&target, trials.size(), std::move(shrinker)});
    };
    if (target.cannot_launch() && any_can_launch_) return file(Standing::kCannotLaunch, shrinker_of(trials[0]));
    if (outcome_of(symptom.cause) != Outcome::kHang || budget_.order)
      return file(Standing::kCounts, shrinker_of(trials[0]));
    for (const Trial* trial : std::span(trials).first(std::min(trials.size(), kTriesAtIndexPlacement))) {
      Shrinker shrinker = shrinker_of(trial);
      if (shrinker.survives_index_placement()) return file(Standing::kCounts, std::move(shrinker));
    }
    file(Standing::kOutOfIndexOrder, shrinker_of(trials[0]));
  }

  void add_case(Standing standing, const Symptom& symptom, Case found) {
    auto group =
        std::ranges::find_if(groups_, [&](const Group& g) { return g.standing == standing && g.symptom == symptom; });
    if (group == groups_.end()) {
      const Trial& trial = found.shrinker.trial();
      const Finding* finding = symptom.finding_in(trial);
      groups_.push_back({standing, symptom, finding == nullptr ? 0 : finding - trial.report.findings().data()});
      group = groups_.end() - 1;
    }
    group->cases.push_back(std::move(found));
  }

  void tell(Group& group) {
    Case& first = group.cases.front();
    const bool is_about_schedule = !first.target->cannot_launch() && group.symptom.cause != Cause::kUnsupported;
    if (is_about_schedule && stories_++ < kMostStories) first.shrinker.shrink(deadline_);
    const Finding* shown = group.symptom.finding_in(first.shrinker.trial());
    Finding finding = shown != nullptr ? *shown : dependence_on_schedule(first);
    std::ranges::move(first.shrinker.story(), std::back_inserter(finding.facts));
    if (is_about_schedule) {
      const std::string others = fmt::format(", and on {}", counted(group.cases.size() - 1, "other GPU"));
      finding.facts.push_back({"seen", fmt::format("in {} of {} on this GPU{}", first.runs,
                                                   counted(first.target->trials.size(), "schedule"),
                                                   group.cases.size() > 1 ? others : "")});
    }
    if (group.standing == Standing::kCounts) {
      report_.add_finding(finding);
      return;
    }
    if (group.standing == Standing::kOutOfIndexOrder) {
      finding.message = "if blocks are placed out of index order, " + finding.message;
      finding.help = {
          "NVIDIA's GPUs place blocks in index order, but CUDA does not promise it. With --order any this is a hang."};
    }
    report_.add_note(finding);
  }

  [[nodiscard]] Verdict verdict_on(const Target& target) const {
    const Target& tried = target.same_as != nullptr ? *target.same_as : target;
    const size_t stopped =
        std::ranges::count_if(tried.trials, [](const auto& entry) { return entry.second.report.stopped; });
    Verdict verdict{.id = target.gpu.id, .sms = target.gpu.sms, .schedules = tried.trials.size() - stopped};
    if (&tried != &target) verdict.same_as = tried.gpu.id;
    if (target.cannot_launch()) {
      verdict.verdict = report::kCannotLaunch;
      verdict.detail = target.refusal.empty() ? reason_in(target.first()->report.findings().front()) : target.refusal;
      return verdict;
    }
    Outcome outcome = stopped > 0 || tried.trials.empty() ? Outcome::kTimeLimit : Outcome::kPass;
    verdict.program_fails = outcome == Outcome::kPass && tried.first()->failed_by_itself();
    if (verdict.program_fails) verdict.detail = "the program " + ending_text(*tried.first());
    for (const Group& group : groups_) {
      if (std::ranges::count(group.cases, &tried, &Case::target) == 0) continue;
      if (group.standing == Standing::kCounts && outcome_of(group.symptom.cause) < outcome) {
        outcome = outcome_of(group.symptom.cause);
        verdict.detail = name_of(group.symptom.cause);
      } else if (group.standing == Standing::kOutOfIndexOrder && outcome == Outcome::kPass) {
        verdict.detail = "hangs only out of index order";
      }
    }
    verdict.verdict = name_of(outcome);
    return verdict;
  }

  // The report's own GPU, exit status and launches are those of the run that matters most.
  std::pair<const Target*, const Trial*> describe_main_run() {
    const auto weight = [&](const Target& target) {
      if (target.first() == nullptr) return 3;
      return target.cannot_launch() ? 2 : target.first()->failed_by_itself() ? 0 : 1;
    };
    const Target* target = &*std::ranges::min_element(targets_, {}, weight);
    const Trial* trial = target->first();
    for (const Group& group : groups_) {
      if (group.standing != Standing::kCounts || group.symptom != Symptom::of(report_.findings().front())) continue;
      target = group.cases.front().target;
      trial = &group.cases.front().shrinker.trial();
    }
    report_.gpu = target->gpu.id;
    report_.stopped |= runner_.interrupted();
    if (trial == nullptr) return {target, trial};
    report_.program_exit = trial->report.program_exit;
    for (const auto& [like, count, profile] : trial->report.launches()) report_.add_launches(like, count);
    return {target, trial};
  }

  Runner& runner_;
  std::span<const Target> targets_;
  const Budget& budget_;
  bool any_can_launch_;
  std::vector<Group> groups_;
  std::set<std::pair<Symptom, std::string>> noted_;
  Clock::time_point deadline_;
  size_t stories_ = 0;
  report::Report report_;
};

}  // namespace

Summary conclude(Runner& runner, std::span<const Target> targets, const Budget& budget) {
  return Conclusion(runner, targets, budget).draw();
}

}  // namespace gridlock::explore
