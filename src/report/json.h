#pragma once

#include <string>

#include "report/report.h"

namespace gridlock::report {

// Version 1 of the format in docs/commands.md.
std::string to_json_text(const Report& report);

// With its quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(const std::string& text);

}  // namespace gridlock::report
