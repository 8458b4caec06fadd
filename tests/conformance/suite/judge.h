// When results count as the H100's.
#pragma once

#include <string>

#include "conformance/suite/recording.h"

namespace gridlock::conformance {

// Replaces the results by their digest, unless the form is approximate.
Recorded condense(Recorded full);

// What is wrong with `results`; empty if nothing is.
std::string judge(const Recorded& recorded, Results results);

}  // namespace gridlock::conformance
