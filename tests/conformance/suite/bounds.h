// The error bounds that the PTX manual gives its approximate instructions.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace gridlock::conformance {

bool is_approximate(const std::string& form);

// Whether `result` may stand where the GPU gave `recorded`. A NaN or an infinity may not stand for anything else.
bool is_within_bounds(const std::string& form, std::span<const uint64_t> inputs, uint64_t result, uint64_t recorded);

}  // namespace gridlock::conformance
