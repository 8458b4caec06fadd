#include "supervisor/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "supervisor/processes.h"

namespace gridlock::supervisor {
namespace {

using namespace std::chrono_literals;

constexpr std::array kRelayed = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGWINCH};
// The last three would otherwise end or stop the supervisor when it writes or when it hands over the terminal.
constexpr std::array kOwn = {SIGCHLD, session::kDoorbell, SIGPIPE, SIGTTOU, SIGTTIN};

// A process that has changed its user cannot ring the doorbell.
constexpr auto kLongestSleep = 1s;

// Orphans become our children, so killing children until there are none ends every descendant.
void kill_descendants() {
  for (bool killed_one = true; killed_one && waitpid(-1, nullptr, WNOHANG) >= 0;) {
    killed_one = false;
    for (const pid_t child : all_processes()) {
      if (is_child(child) && kill(child, SIGKILL) == 0) killed_one |= waitpid(child, nullptr, 0) == child;
    }
  }
}

}  // namespace

Supervisor::Supervisor() {
  sigemptyset(&taken_);
  for (const int number : kRelayed) sigaddset(&taken_, number);
  for (const int number : kOwn) sigaddset(&taken_, number);
  sigprocmask(SIG_BLOCK, &taken_, &inherited_.mask);
  inherited_.on_child = signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  janitor_.emplace();
}

Supervisor::~Supervisor() {
  runs_.clear();
  janitor_.reset();
  kill_descendants();
}

Supervisor::RunId Supervisor::start(Plan plan) {
  plan.command.variables.push_back(janitor_->mark());
  runs_.try_emplace(next_id_, plan, inherited_);
  return next_id_++;
}

std::pair<Supervisor::RunId, Result> Supervisor::next_result() {
  for (;; await_event()) {
    for (auto& [id, run] : runs_) {
      run.advance();
      if (!run.is_over()) continue;
      std::pair<RunId, Result> ended{id, run.finish()};
      runs_.erase(ended.first);
      return ended;
    }
  }
}

void Supervisor::await_event() {
  const auto now = Clock::now();
  auto deadline = now + kLongestSleep;
  for (const auto& [id, run] : runs_) deadline = std::clamp(run.next_deadline(), now, deadline);
  const std::chrono::nanoseconds sleep = deadline - now;
  const timespec timeout{sleep / 1s, (sleep % 1s).count()};
  const int number = sigtimedwait(&taken_, nullptr, &timeout);
  if (number == SIGCHLD) reap();
  if (std::ranges::find(kRelayed, number) == kRelayed.end()) return;
  interrupted_ |= number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
  for (auto& [id, run] : runs_) run.relay(number);
}

void Supervisor::reap() {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    for (auto& [id, run] : runs_) run.child_changed(child, status);
  }
}

void die_by(int signal) {
  prctl(PR_SET_DUMPABLE, 0);  // our core would only overwrite the program's
  std::signal(signal, SIG_DFL);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, signal);
  sigprocmask(SIG_SETMASK, &others, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace gridlock::supervisor
