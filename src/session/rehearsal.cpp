#include "session/rehearsal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "session/journal.h"
#include "support/files.h"

namespace gridlock::session {
namespace {

using Rehearse = schedule::Focus::Rehearse;

// A fork may have caught another thread holding a lock, which then is never released.
constexpr unsigned kMostSeconds = 60;

// None of the program's signal handlers may run here, and nothing may return to the program.
[[noreturn]] void rehearse_and_exit(const Rehearse& rehearse, const schedule::Schedule& schedule,
                                    const Descriptor& result) noexcept {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGALRM);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  signal(SIGALRM, SIG_DFL);
  alarm(kMostSeconds);
  Journal::instance().end_at_first_finding();
  const std::optional<uint64_t> hash = rehearse(schedule);
  _exit(hash && result.write_all(std::to_string(*hash)) ? EXIT_SUCCESS : EXIT_FAILURE);
}

void rehearse_all(const Rehearse& rehearse, const std::vector<schedule::Schedule>& schedules) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  for (size_t index = 0; index < schedules.size(); ++index) {
    const pid_t child = fork();
    if (child == 0) rehearse_and_exit(rehearse, schedules[index], writing);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (child < 0 || WIFSIGNALED(status)) return;
    std::array<char, 32> hash{};
    std::ignore = read(reading.number(), hash.data(), hash.size() - 1);
    Journal::instance().event({std::string(schedule::kRehearsalEvent), fmt::format("{} {}", index, hash.data())});
  }
}

}  // namespace

std::optional<schedule::Focus> focus_of(const Settings& settings) {
  if (settings.kernel.empty()) return std::nullopt;
  const auto reached = [schedules = settings.rehearsals](const Rehearse& rehearse) {
    Journal::instance().event({std::string(schedule::kFocusEvent), ""});
    if (rehearse) rehearse_all(rehearse, schedules);
  };
  return schedule::Focus{schedule::kernel_matcher(settings.kernel), reached};
}

}  // namespace gridlock::session
