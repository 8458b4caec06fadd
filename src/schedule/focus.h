#pragma once

#include <functional>

#include "schedule/schedule.h"

namespace gridlock::schedule {

// Keeps a seed's decisions to one launch: a process's first of a kernel that matches. The rest of the run is plain.
struct Focus {
  // Runs that launch under a schedule, and returns a hash of the memory that it leaves; nothing unless it simply ends.
  // There is no way back, so it is for a copy of the process.
  using Rehearse = std::function<std::optional<uint64_t>(const Schedule&)>;

  std::function<bool(const std::string& kernel)> matches;
  // Called just before the launch starts. The argument is empty if a copy of the process could not be trusted.
  std::function<void(const Rehearse&)> reached;
};

// The names of a focused run's events. A process has reached its launch;
inline constexpr std::string_view kFocusEvent = "focus";
// and it has rehearsed a schedule. The text is that schedule's place in the list, a space, and the hash if there is
// one.
inline constexpr std::string_view kRehearsalEvent = "rehearsal";

// Whether a POSIX extended regular expression matches part of a name. Throws InputError if it is malformed.
std::function<bool(const std::string&)> kernel_matcher(const std::string& pattern);

}  // namespace gridlock::schedule
