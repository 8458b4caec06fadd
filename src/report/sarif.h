#pragma once

#include <filesystem>
#include <string>

#include "report/report.h"

namespace gridlock::report {

// SARIF 2.1.0. Files below `root` are named relative to it. A finding with no source line is put on `program`.
std::string to_sarif(const Report& report, const std::filesystem::path& root, const std::string& program);

}  // namespace gridlock::report
