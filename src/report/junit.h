#pragma once

#include <string>

#include "report/report.h"

namespace gridlock::report {

// JUnit XML with one test case for each GPU, so that a case keeps its name from passing to failing.
std::string to_junit(const Report& report, const std::string& command, double seconds);

}  // namespace gridlock::report
