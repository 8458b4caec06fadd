#pragma once

#include <sys/types.h>

#include <array>
#include <vector>

#include "support/files.h"

namespace gridlock::supervisor {

std::vector<pid_t> all_processes();
// Of this process, and not yet reaped.
bool is_child(pid_t process);

// The reading end, then the writing end. Both are closed on exec.
std::array<Descriptor, 2> new_pipe();

}  // namespace gridlock::supervisor
