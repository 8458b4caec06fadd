#pragma once

#include "takeover/jump.h"

namespace gridlock::takeover {

// Code for the start of a closed library's function. It reports the call as `unsupported`, and returns a failure.
std::array<char, kJumpSize> refusing_code();

}  // namespace gridlock::takeover
