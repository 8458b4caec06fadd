#pragma once

#include <string>
#include <vector>

namespace gridlock::tools {

// What compilers and frameworks must be told under gridlock, through their own documented variables, as NAME=VALUE.
// `checks`: whether the run has --check.
std::vector<std::string> framework_variables(bool checks);

}  // namespace gridlock::tools
