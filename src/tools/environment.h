#pragma once

#include <string>
#include <vector>

namespace gridlock::tools {

// What the loader, compilers and frameworks must be told under gridlock, through their own documented variables, as
// NAME=VALUE. `checks`: whether the run has --check. Throws InputError if gridlock's libraries are missing.
std::vector<std::string> program_environment(bool checks);

}  // namespace gridlock::tools
