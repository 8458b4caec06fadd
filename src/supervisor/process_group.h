#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace gridlock::supervisor {

struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;  // with the program's name first
  std::vector<std::string> variables;  // NAME=VALUE, over those of this process
  // If set, the program reads this file, and what it writes to its standard streams is discarded.
  std::optional<std::string> private_input;
};

// What the supervisor was started with and had to change, and gives back to the program.
struct InheritedSignals {
  sigset_t mask{};
  sighandler_t on_child = SIG_DFL;
};

// A program and its descendants. They form a group of their own so that Ctrl-C reaches the supervisor first, which can
// then ask where they stand while they are still alive. The group gets the terminal as soon as it tries to use it.
class ProcessGroup {
 public:
  // Throws InputError if the program cannot be started.
  ProcessGroup(const Command& command, const InheritedSignals& signals);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup();

  [[nodiscard]] pid_t leader() const { return leader_; }
  [[nodiscard]] bool is_empty() const;
  void send(int signal) const;

  // Does for a stopped leader what its shell would have done. Returns once it runs again.
  void follow_stop(int signal) const;

 private:
  void die_with_supervisor();

  pid_t leader_;
  std::array<Descriptor, 2> lifeline_;
};

}  // namespace gridlock::supervisor
