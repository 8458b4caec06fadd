#pragma once

#include "hang/diagnosis.h"

namespace gridlock::hang {

// Is shown what the watchdog sees, with the engine paused.
class Witness {
 public:
  virtual ~Witness() = default;

  // If `proved`, the run is over: what the device does next is an experiment.
  virtual void standing(std::span<const Crowd> crowds, bool proved) = 0;
  virtual void hung(const Verdict& verdict) = 0;
};

}  // namespace gridlock::hang
