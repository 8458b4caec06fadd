#include "supervisor/janitor.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>

#include "supervisor/processes.h"

namespace gridlock::supervisor {
namespace {

bool kill_marked(const std::string& mark) {
  bool killed_one = false;
  for (const pid_t process : all_processes()) {
    const std::string environment = try_read_file(fmt::format("/proc/{}/environ", process)).value_or("");
    if (environment.find(mark + '\0') != std::string::npos) killed_one |= kill(process, SIGKILL) == 0;
  }
  return killed_one;
}

[[noreturn]] void await_end_and_sweep(const Descriptor& alive, const std::string& mark) {
  setsid();
  prctl(PR_SET_NAME, "janitor");  // so that `killall gridlock` spares it
  dup2(alive.number(), STDIN_FILENO);
  close_range(STDIN_FILENO + 1, ~0U, 0);
  std::ignore = Descriptor(STDIN_FILENO).read_all();
  constexpr int kMostSweeps = 100;  // a process may fork during one
  for (int sweep = 0; sweep < kMostSweeps && kill_marked(mark); ++sweep) usleep(1000);
  _exit(EXIT_SUCCESS);
}

}  // namespace

// The name is its own too, so that a gridlock inside the program adds a mark instead of replacing this one.
Janitor::Janitor()
    : mark_(fmt::format("GRIDLOCK_RUN_{}={}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count())) {
  auto [reading, writing] = new_pipe();
  process_ = fork();
  if (process_ == 0) {
    writing = Descriptor();
    await_end_and_sweep(reading, mark_);
  }
  alive_ = std::move(writing);
}

Janitor::~Janitor() {
  if (!is_child(process_)) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

}  // namespace gridlock::supervisor
