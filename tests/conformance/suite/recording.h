// A recording has a line for each form: the form, a tab, and its results in hexadecimal or `#` and their digest.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "conformance/suite/kernel.h"

namespace gridlock::conformance {

struct Recorded {
  std::string form;
  std::optional<uint64_t> digest;
  Results results;  // when there is no digest
};

uint64_t digest(const Results& results);

std::vector<Recorded> read_recording(const std::filesystem::path& path);
std::ostream& operator<<(std::ostream& out, const Recorded& recorded);

}  // namespace gridlock::conformance
