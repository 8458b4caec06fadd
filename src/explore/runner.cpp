#include "explore/runner.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gridlock::explore {
namespace {

// Standard input as a file that each run can open anew; none if it may never end, as a terminal's does not.
Descriptor keep_input() {
  // A test runner often leaves a pipe open and never writes to it. One that has begun to flow is worth a longer wait.
  constexpr int kMillisecondsToBegin = 100;
  constexpr int kMillisecondsToGoOn = 10'000;
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0) return Descriptor();
  Descriptor input(dup(STDIN_FILENO));
  if (S_ISREG(status.st_mode)) return input;
  pollfd readable{.fd = STDIN_FILENO, .events = POLLIN};
  if (!S_ISFIFO(status.st_mode)) return Descriptor();

  constexpr size_t kPiece = 1 << 16;
  constexpr size_t kMostKept = size_t{1} << 28;
  Descriptor copy = memory_file();
  std::string piece(kPiece, '\0');
  for (size_t kept = 0;
       kept < kMostKept && poll(&readable, 1, kept == 0 ? kMillisecondsToBegin : kMillisecondsToGoOn) > 0;) {
    const ssize_t bytes = read(STDIN_FILENO, piece.data(), piece.size());
    if (bytes <= 0 || !copy.write_all({piece.data(), static_cast<size_t>(bytes)})) break;
    kept += bytes;
  }
  return copy;
}

}  // namespace

Runner::Runner(unsigned jobs)
    : jobs_(jobs), kept_input_(keep_input()), input_(kept_input_ ? kept_input_.path() : "/dev/null") {}

void Runner::start(const supervisor::Plan& plan, const schedule::Schedule& schedule, Done done, bool tells) {
  make_room();
  if (interrupted()) return;
  supervisor::Plan seeded = with_schedule(plan, schedule, tells);
  seeded.command.private_input = input_;
  Running running{.began = Clock::now(), .done = std::move(done)};
  running.trial.schedule = schedule;
  running.trial.replay = seeded.journal.replay;
  running_.emplace(supervisor_.start(seeded), std::move(running));
}

void Runner::make_room() {
  while (running_.size() >= jobs_) finish_one();
}

void Runner::finish_all() {
  while (!running_.empty()) finish_one();
}

void Runner::finish_one() {
  auto [id, result] = supervisor_.next_result();
  Running running = std::move(running_.extract(id).mapped());
  static_cast<supervisor::Result&>(running.trial) = std::move(result);
  running.trial.took = Clock::now() - running.began;
  // How a program ends on Ctrl-C says nothing about its schedule.
  if (interrupted()) running.trial.report.stopped = true;
  running.done(std::move(running.trial));
}

}  // namespace gridlock::explore
