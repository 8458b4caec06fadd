#include "supervisor/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "session/settings.h"
#include "support/signals.h"

namespace gridlock::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeToAnswer = 2s;
constexpr auto kTimeForStragglers = 200ms;  // lets a script's `tee` finish writing
constexpr auto kNever = Clock::time_point::max();

Command with_variable(Command command, std::string variable) {
  command.variables.push_back(std::move(variable));
  return command;
}

}  // namespace

Plan with_schedule(Plan plan, const schedule::Schedule& schedule, bool tells) {
  const session::Settings settings{.seed = schedule.seed,
                                   .order = schedule.order,
                                   .decisions = schedule.decisions,
                                   .tells = tells,
                                   .kernel = plan.kernel,
                                   .rehearsals = plan.rehearsals};
  std::ranges::move(settings.schedule_environment(), std::back_inserter(plan.command.variables));
  std::vector<std::string> words{"--seed", std::to_string(schedule.seed), "--order",
                                 std::string(name_of(schedule.order))};
  if (schedule.decisions) words.insert(words.end(), {"--decisions", schedule::decisions_text(*schedule.decisions)});
  if (!plan.kernel.empty()) words.push_back("--kernel=" + plan.kernel);
  std::vector<std::string>& replay = plan.journal.replay;
  replay.insert(std::ranges::find(replay, "--"), words.begin(), words.end());
  return plan;
}

Run::Run(const Plan& plan, const InheritedSignals& signals)
    : collector_(plan.journal),
      group_(with_variable(plan.command, collector_.variable()), signals),
      time_limit_(plan.time_limit) {
  if (time_limit_) limit_at_ = Clock::now() + std::chrono::ceil<Clock::duration>(*time_limit_);
}

void Run::child_changed(pid_t child, int wait_status) {
  if (child != group_.leader()) return;
  if (WIFSTOPPED(wait_status)) return group_.follow_stop(WSTOPSIG(wait_status));
  wait_status_ = wait_status;
  limit_at_ = kNever;
  stragglers_by_ = Clock::now() + kTimeForStragglers;
}

void Run::relay(int signal) {
  if (signal == SIGINT || signal == SIGTERM) return ask_then_send(signal);
  group_.send(signal);
}

void Run::ask_then_send(int signal) {
  if (held_signal_ != 0) send_held_signal();  // the user will not wait
  collector_.ask();
  held_signal_ = signal;
  answers_by_ = Clock::now() + kTimeToAnswer;
}

void Run::send_held_signal() {
  interruption_ = std::exchange(held_signal_, 0);
  answers_by_ = kNever;
  group_.send(interruption_);
}

void Run::advance() {
  collector_.collect();
  const auto now = Clock::now();
  if (now >= limit_at_) {
    limit_at_ = kNever;
    collector_.add_note({.cause = report::Cause::kTimeLimit,
                         .message = fmt::format("the program was still running after {} s", time_limit_->count())});
    ask_then_send(SIGKILL);
  }
  if (held_signal_ != 0 && (now >= answers_by_ || !collector_.awaits_answers())) send_held_signal();
}

Clock::time_point Run::next_deadline() const { return std::min({limit_at_, answers_by_, stragglers_by_}); }

bool Run::is_over() const { return wait_status_ && (group_.is_empty() || Clock::now() >= stragglers_by_); }

Result Run::finish() {
  group_.send(SIGKILL);
  Result result{collector_.finish()};
  result.events = collector_.events();
  const int signal = WIFSIGNALED(*wait_status_) ? WTERMSIG(*wait_status_) : 0;
  result.report.stopped = signal != 0 && (signal == interruption_ || signal == SIGINT);
  const bool timed_out = result.report.stopped && signal == SIGKILL;
  if (!timed_out && !collector_.ended_by_hang(group_.leader())) {
    result.report.program_exit = shell_status(*wait_status_);
    result.signal = signal;
  }
  return result;
}

}  // namespace gridlock::supervisor
