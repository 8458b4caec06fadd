#pragma once

#include <stdexcept>

namespace gridlock {

// Input that gridlock cannot use. The message names the cause and the fix.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Valid CUDA that gridlock does not implement. The message names the feature.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gridlock
