#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gridlock::report {

// Those of the lines from `first` to `last` that the file has, counted from 1. None if it cannot be read.
std::vector<std::string> source_lines(const std::string& file, uint32_t first, uint32_t last);

}  // namespace gridlock::report
