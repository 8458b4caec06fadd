#include "supervisor/processes.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/text.h"

namespace gridlock::supervisor {

std::vector<pid_t> all_processes() {
  std::vector<pid_t> found;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    if (const auto process = whole_number<pid_t>(entry.path().filename().native())) found.push_back(*process);
  }
  return found;
}

bool is_child(pid_t process) {
  siginfo_t ignored;
  return waitid(P_PID, process, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::array<Descriptor, 2> new_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace gridlock::supervisor
