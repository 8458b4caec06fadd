#include "explore/search.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "explore/rehearsal.h"
#include "support/numbers.h"

namespace gridlock::explore {
namespace {

using namespace std::chrono_literals;
using report::Outcome;
using schedule::Order;

constexpr uint64_t kDefaultRuns = 200;
constexpr auto kDefaultTime = 5s;
// The two orders take turns, so many runs at a time. However slow the program, each gets one turn.
constexpr uint64_t kRunsInATurn = 4;
// Their list must fit in an environment variable.
constexpr size_t kMostRehearsals = 4096;

// With an SM for each block that the program ever launches, no limit of the GPU comes into play.
bool has_room_for_all(const Target& target) {
  uint64_t blocks = 0;
  for (const auto& [like, count, profile] : target.first()->report.launches()) blocks += like.grid.volume() * count;
  return blocks <= target.gpu.sms;
}

// Judged by their first runs.
bool look_alike(const Target& one, const Target& other) {
  const auto shape = [](const report::Report::Launches& launches) {
    return std::tie(launches.like.kernel, launches.like.grid, launches.like.block, launches.count);
  };
  const auto limits = [](const Target& target) {
    return std::tie(target.gpu.arch, target.gpu.sms, target.gpu.sm_groups);
  };
  const auto ending = [](const Target& target) {
    const report::Report& report = target.first()->report;
    return std::tuple(target.plan.command.program, target.gpu.arch.independent_thread_scheduling,
                      report.context_switches.count > 0 && target.gpu.arch.compute_preemption, report.program_exit);
  };
  return one.first()->passed() && other.first()->passed() && ending(one) == ending(other) &&
         std::ranges::equal(one.first()->report.launches(), other.first()->report.launches(), {}, shape, shape) &&
         (limits(one) == limits(other) || (has_room_for_all(one) && has_room_for_all(other)));
}

class Search {
 public:
  Search(Runner& runner, std::span<Target> targets, const Budget& budget, const Hooks& hooks)
      : runner_(runner),
        targets_(targets),
        budget_(budget),
        hooks_(hooks),
        runs_(budget.runs.value_or(kDefaultRuns * budget.shard.count)) {}

  void run() {
    // The first runs fill the code cache, and show which GPUs are worth more.
    const uint64_t run = budget_.shard.number - 1;
    for (Target& target : targets_) {
      if (target.refusal.empty()) start(target, run);
    }
    runner_.finish_all();
    for (Target& target : targets_) {
      if (target.first() != nullptr) target.refusal = hooks_.refusal(target);
      if (!target.refusal.empty()) target.trials.clear();
    }
    group_alike();

    deadline_ = Clock::now() + kDefaultTime;
    if (std::ranges::all_of(targets_, [](const Target& target) { return target.plan.kernel.empty(); })) {
      run_in_rounds(run);
    } else {
      for (Target& target : targets_) run_in_focus(target, run);
    }
    runner_.finish_all();
  }

 private:
  [[nodiscard]] bool is_out_of_time(uint64_t runs_made) const {
    return !budget_.runs && runs_made >= 2 * kRunsInATurn && Clock::now() > deadline_;
  }

  void run_in_rounds(uint64_t run) {
    for (uint64_t round = 1; (run += budget_.shard.count) < runs_ && !runner_.interrupted(); ++round) {
      if (is_out_of_time(round)) break;
      if (std::ranges::none_of(targets_, [&](const Target& target) { return wants_more(target); })) break;
      for (Target& target : targets_) {
        runner_.make_room();
        if (wants_more(target)) start(target, run);
      }
    }
  }

  void run_in_focus(Target& target, uint64_t first) {
    for (uint64_t run = first + budget_.shard.count; run < runs_ && wants_more(target) && !runner_.interrupted();) {
      std::vector<uint64_t> runs{first};
      for (; run < runs_ && runs.size() < kMostRehearsals; run += budget_.shard.count) runs.push_back(run);
      follow_up(target, runs, rehearse_runs(target, runs));
    }
  }

  std::vector<Rehearsal> rehearse_runs(const Target& target, const std::vector<uint64_t>& runs) {
    // A program that had to be stopped would have to be again.
    if (target.first()->report.stopped) return std::vector<Rehearsal>(runs.size());
    supervisor::Plan plan = target.plan;
    for (const uint64_t run : runs) plan.rehearsals.push_back(budget_.schedule(run));
    if (plan.time_limit) *plan.time_limit *= static_cast<double>(runs.size() + 1);
    if (!budget_.runs) plan.time_limit = 2 * target.first()->took + kDefaultTime;
    return rehearse(runner_, plan, *target.first());
  }

  // A schedule that leaves the same memory as a run that succeeded is settled by it. Any other gets a whole run.
  // The first of `runs` has been made already.
  void follow_up(Target& target, const std::vector<uint64_t>& runs, const std::vector<Rehearsal>& rehearsals) {
    std::vector<size_t> order(runs.size() - 1);
    std::iota(order.begin(), order.end(), 1);
    std::ranges::sort(order, {}, [&](size_t index) { return std::pair(rehearsals[index].ending, index); });
    std::map<std::string, uint64_t> run_with_memory{{rehearsals[0].memory, runs[0]}};
    uint64_t runs_made = 1;
    for (const size_t index : order) {
      runner_.make_room();
      if (!wants_more(target) || runner_.interrupted()) return;
      if (rehearsals[index].ending == Rehearsal::Ending::kClean) {
        const uint64_t twin = run_with_memory.emplace(rehearsals[index].memory, runs[index]).first->second;
        if (twin != runs[index] && settle_by(target, runs[index], twin)) continue;
      }
      if (!is_out_of_time(runs_made++)) start(target, runs[index]);
    }
  }

  bool settle_by(Target& target, uint64_t run, uint64_t twin) {
    if (!target.trials.contains(twin)) runner_.finish_all();
    const auto model = target.trials.find(twin);
    if (model == target.trials.end() || !model->second.succeeded()) return false;
    Trial& trial = target.trials[run];
    trial.schedule = budget_.schedule(run);
    trial.report.program_exit = 0;
    ++done_;
    return true;
  }

  void start(Target& target, uint64_t run) {
    runner_.start(target.plan, budget_.schedule(run), [this, &target, run](Trial trial) {
      if (settles(trial)) settled_.insert(&target);
      target.trials.emplace(run, std::move(trial));
      hooks_.progress(++done_, planned());
    });
  }

  // A hang out of index order may turn out to be only a note.
  [[nodiscard]] bool settles(const Trial& trial) const {
    const bool may_be_excused =
        trial.report.outcome() == Outcome::kHang && trial.schedule.order == Order::kAny && !budget_.order;
    return !trial.passed() && !may_be_excused;
  }

  [[nodiscard]] bool wants_more(const Target& target) const {
    if (target.first() == nullptr || target.same_as != nullptr || target.cannot_launch()) return false;
    if (target.first()->passed() && target.first()->report.launches().empty()) return false;
    if (!target.plan.kernel.empty() && processes_in_focus(*target.first()) == 0) return false;
    return budget_.runs || !(settled_.contains(&target) || target.depends_on_schedule());
  }

  [[nodiscard]] uint64_t planned() const {
    const uint64_t each = divide_up(runs_ - (budget_.shard.number - 1), budget_.shard.count);
    uint64_t planned = 0;
    for (const Target& target : targets_) {
      const bool is_open = wants_more(target) || (target.trials.empty() && target.refusal.empty());
      planned += is_open ? each : target.trials.size();
    }
    return planned;
  }

  void group_alike() {
    for (auto target = targets_.begin(); target != targets_.end(); ++target) {
      if (!wants_more(*target)) continue;
      const auto twin = std::find_if(targets_.begin(), target, [&](const Target& earlier) {
        return wants_more(earlier) && look_alike(earlier, *target);
      });
      if (twin != target) target->same_as = &*twin;
    }
  }

  Runner& runner_;
  std::span<Target> targets_;
  const Budget& budget_;
  const Hooks& hooks_;
  uint64_t runs_;  // for each GPU, over all shards
  uint64_t done_ = 0;
  Clock::time_point deadline_;
  std::set<const Target*> settled_;
};

}  // namespace

schedule::Schedule Budget::schedule(uint64_t run) const {
  if (order == Order::kIndex) return {first_seed + run, Order::kIndex};
  const uint64_t turn = run / kRunsInATurn;
  return {first_seed + turn / 2 * kRunsInATurn + run % kRunsInATurn, turn % 2 == 0 ? Order::kIndex : Order::kAny};
}

bool Target::cannot_launch() const {
  if (first() == nullptr || first()->report.findings().empty()) return !refusal.empty();
  return first()->report.findings().front().cause == report::Cause::kInvalidLaunch;
}

bool Target::depends_on_schedule() const {
  const auto succeeded = [](const auto& entry) { return entry.second.succeeded(); };
  return std::ranges::any_of(trials, succeeded) &&
         std::ranges::any_of(trials, [](const auto& entry) { return entry.second.failed_by_itself(); });
}

void search(Runner& runner, std::span<Target> targets, const Budget& budget, const Hooks& hooks) {
  Search(runner, targets, budget, hooks).run();
}

}  // namespace gridlock::explore
