#pragma once

#include <string>

#include "report/report.h"

namespace gridlock::tools {

// What `explore` ends with: a line for each GPU, and where the boundary lies between those that hang and the rest.
std::string verdict_table(const report::Report& report);

}  // namespace gridlock::tools
