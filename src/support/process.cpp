#include "support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "support/error.h"
#include "support/files.h"
#include "support/signals.h"
#include "support/text.h"

namespace gridlock {
namespace {

std::atomic<unsigned> tools_running = 0;

// A child that has called exec always sends SIGCHLD, and is lost to us if the program ignores that signal or reaps
// every child. So the tool is the child of a go-between, which never calls exec and so can end in silence. Both
// borrow this process's memory, as after vfork, and may make nothing but system calls.
struct Job {
  const char* program = nullptr;
  char* const* arguments = nullptr;
  char* const* environment = nullptr;
  std::array<int, 3> streams{};
  int start_error = 0;
  int wait_status = SIGKILL;  // until the go-between knows better
};

int run_in_borrowed_memory(int (*body)(void*), Job& job, int exit_signal) {
  alignas(16) std::array<char, 32768> stack;
  const pid_t child = clone(body, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | exit_signal, &job);
  int status = 0;
  if (child < 0 || syscall(SYS_wait4, child, &status, __WALL, nullptr) < 0) job.start_error = errno;
  return status;
}

int become_tool(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) dup2(job.streams[stream], stream);
  close_range(STDERR_FILENO + 1, ~0U, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execve(job.program, job.arguments, job.environment);
  job.start_error = errno;
  return EXIT_FAILURE;
}

int go_between(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  job.wait_status = run_in_borrowed_memory(become_tool, job, SIGCHLD);
  return EXIT_SUCCESS;
}

std::vector<std::string> tool_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LD_PRELOAD=")) variables.emplace_back(*variable);
  }
  return variables;
}

std::string contents_of(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  return file.read_all().value_or("");
}

}  // namespace

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool is_running_a_tool() { return tools_running > 0; }

std::optional<std::filesystem::path> find_program(std::string_view name) {
  const auto runnable = [](const std::filesystem::path& path) {
    std::error_code unreadable;
    return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, unreadable);
  };
  if (name.find('/') != std::string_view::npos) {
    return runnable(name) ? std::optional<std::filesystem::path>(name) : std::nullopt;
  }
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : pieces_of(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
    auto path = std::filesystem::path(folder.empty() ? "." : folder) / name;
    if (runnable(path)) return path;
  }
  return std::nullopt;
}

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input) {
  const auto cannot_start = [&](int error) {
    return InputError(fmt::format("cannot start {}: {}", command.front(), std::strerror(error)));
  };
  const auto program = find_program(command.front());
  if (!program) throw cannot_start(ENOENT);
  const Descriptor in = memory_file();
  const Descriptor out = memory_file();
  const Descriptor errors = memory_file();
  if (!in.write_all(input) || lseek(in.number(), 0, SEEK_SET) != 0) throw cannot_start(errno);

  const auto variables = tool_environment();
  const auto environment = c_strings(variables);
  const auto arguments = c_strings(command);
  Job job{program->c_str(), arguments.data(), environment.data(), {in.number(), out.number(), errors.number()}};
  // On a thread of its own, so that the caller still takes the program's signals meanwhile.
  std::thread runner = thread_without_signals([&] { run_in_borrowed_memory(go_between, job, 0); });
  ++tools_running;
  runner.join();
  --tools_running;
  if (job.start_error != 0) throw cannot_start(job.start_error);
  return {shell_status(job.wait_status), contents_of(out), contents_of(errors)};
}

}  // namespace gridlock
