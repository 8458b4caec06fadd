// The operands of the suite, which follow from a fixed seed. A kind is a PTX type, or one of:
//   bits                     32 random bits
//   lane, count              a number below 32, or a bit position or length below 256
//   whole_T, real_T          a register full of small whole numbers, or of any numbers between -2 and 2, of type T
//   two_of_four, one_of_two  the metadata of a sparse matrix
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/float_format.h"

namespace gridlock::conformance {

std::optional<FloatFormat> float_format(const std::string& type);

// The size of the register that holds `kind`; a predicate is stored in 2 bytes.
unsigned register_bytes(const std::string& kind);

// What each case gets as a form's input number `position`. Every fourth case has edge values, and among 4,096 cases the
// first two inputs meet in every pair of them.
const std::vector<uint64_t>& operands(const std::string& kind, unsigned position);

inline constexpr unsigned kMostCases = 4096;

}  // namespace gridlock::conformance
