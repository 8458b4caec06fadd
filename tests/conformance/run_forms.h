#pragma once

#include <string>
#include <vector>

#include "conformance/suite/kernel.h"

namespace gridlock::conformance {

struct Target {
  std::string gpu = "h100";
  std::string architecture = "sm_90a";
};

// Runs the forms through gridlock's compiler and engine, and returns the results of each.
std::vector<Results> run_forms(const std::vector<std::string>& forms, const Target& target = {});

}  // namespace gridlock::conformance
