#pragma once

#include <string>

#include "report/report.h"

namespace gridlock::report {

// Version 1 of the format in docs/commands.md.
std::string to_json_text(const Report& report);

}  // namespace gridlock::report
