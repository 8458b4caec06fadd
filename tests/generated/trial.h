#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "generated/program.h"

namespace gridlock::generated {

// What gridlock made of a program.
struct Trial {
  std::string outcome;  // empty if there is no report
  std::string cause;
  std::vector<uint32_t> memory;
  std::string transcript;  // the command, and what it said
};

// `options` starts with the verb. The PTX is written to `file`, and the report beside it.
Trial try_under_gridlock(const Program& program, const std::vector<std::string>& options,
                         const std::filesystem::path& file);

}  // namespace gridlock::generated
