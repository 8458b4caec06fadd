#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock {

struct ProcessResult {
  int status = 0;  // the exit status, or 128 + the signal that ended it
  std::string output;
  std::string errors;
};

// Runs a tool to its end, with `input` as its standard input. Safe inside the user's program: the tool inherits no
// descriptor, signal mask or LD_PRELOAD, and the program sees no SIGCHLD and cannot reap it.
// `command[0]` is a path, or a name on PATH. Throws InputError if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {});

// Whether any thread is in run_process. It then sleeps as if for good, and takes time that a GPU would not.
bool is_running_a_tool();

// The executable that a shell would run for this name.
std::optional<std::filesystem::path> find_program(std::string_view name);

// The null-terminated array that exec wants. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

}  // namespace gridlock
