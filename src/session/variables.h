#pragma once

#include <string>

namespace gridlock::session {

// A variable that the command has set for this process, even if the program has cleared its environment since. Empty if
// there is none.
std::string inherited_variable(const std::string& name);

}  // namespace gridlock::session
