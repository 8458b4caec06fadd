#pragma once

#include <string>

#include "checks/comparison.h"
#include "report/finding.h"

namespace gridlock::checks {

// The kernel's line, or the host's for a copy, which takes milliseconds.
SourceLine line_of(const Task& task, const Record& record);

// `memory` names what both accesses reach.
report::Finding describe_race(const Timeline& timeline, const Conflict& conflict, const std::string& memory,
                              bool same_value);

}  // namespace gridlock::checks
