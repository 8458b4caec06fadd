#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/context.h"

namespace gridlock::checks {

class Checker;

// The checkers that a run has asked for, by the names of --check.
class Checks {
 public:
  // Do they need the context to have one job?
  static bool watch_kernels(const std::vector<std::string>& names);

  // Before the context does any work. It must do none once this is gone.
  Checks(device::Context& context, const std::vector<std::string>& names);
  ~Checks();

  // Findings wait for the end of their kernel, to be counted. This reports those of a kernel that will not end.
  void report();
  // When the program has run all its own code, and the device has stopped.
  void exiting();

 private:
  std::vector<std::unique_ptr<Checker>> checkers_;
};

}  // namespace gridlock::checks
