#include "supervisor/process_group.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "supervisor/processes.h"
#include "support/error.h"
#include "support/process.h"

namespace gridlock::supervisor {
namespace {

void reopen(int stream, const char* path, int mode) {
  const int file = open(path, mode);
  if (file == stream) return;
  dup2(file, stream);
  close(file);
}

[[noreturn]] void become(const Command& command, const InheritedSignals& signals, const Descriptor& errors) {
  setpgid(0, 0);
  if (command.private_input) {
    reopen(STDIN_FILENO, command.private_input->c_str(), O_RDONLY);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) reopen(stream, "/dev/null", O_WRONLY);
  }
  for (const std::string& variable : command.variables) putenv(const_cast<char*>(variable.c_str()));
  signal(SIGCHLD, signals.on_child);
  sigprocmask(SIG_SETMASK, &signals.mask, nullptr);
  execvp(command.program.c_str(), c_strings(command.arguments).data());
  write_all(errors.number(), std::strerror(errno));
  _exit(EXIT_FAILURE);
}

bool pass_terminal(pid_t from, pid_t to) {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  return terminal && tcgetpgrp(terminal.number()) == from && tcsetpgrp(terminal.number(), to) == 0;
}

// Stops this process, as the signal would if it were not blocked, until someone continues it.
void stop_with(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace

ProcessGroup::ProcessGroup(const Command& command, const InheritedSignals& signals) {
  auto [errors_out, errors_in] = new_pipe();
  leader_ = fork();
  if (leader_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (leader_ == 0) become(command, signals, errors_in);
  setpgid(leader_, leader_);
  errors_in = Descriptor();
  die_with_supervisor();
  if (const std::string error = errors_out.read_all().value_or(""); !error.empty()) {
    throw InputError(fmt::format("cannot start {}: {}", command.arguments.front(), error));
  }
}

ProcessGroup::~ProcessGroup() { pass_terminal(leader_, getpgrp()); }

// When one end of this pipe closes, the kernel signals the other's owner: so the group ends with this object, even if
// the supervisor is killed outright.
void ProcessGroup::die_with_supervisor() {
  lifeline_ = new_pipe();
  for (const Descriptor& end : lifeline_) {
    fcntl(end.number(), F_SETOWN, -leader_);
    fcntl(end.number(), F_SETSIG, SIGKILL);
    fcntl(end.number(), F_SETFL, O_ASYNC);
  }
}

bool ProcessGroup::is_empty() const { return kill(-leader_, 0) != 0; }

void ProcessGroup::send(int signal) const { kill(-leader_, signal); }

void ProcessGroup::follow_stop(int signal) const {
  if (signal == SIGSTOP) return;  // not job control: whoever sent it will continue the program
  const bool wants_terminal = signal != SIGTSTP;
  if (!wants_terminal || !pass_terminal(getpgrp(), leader_)) {
    // Ctrl-Z at a terminal that the group holds has not reached the rest of the shell's job.
    if (pass_terminal(leader_, getpgrp())) kill(0, signal);
    stop_with(signal);
  }
  send(SIGCONT);
}

}  // namespace gridlock::supervisor
