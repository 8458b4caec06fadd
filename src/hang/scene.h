// Where everything stands, in words. Taken before any experiment disturbs it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/machine.h"
#include "hang/wait.h"
#include "report/finding.h"

namespace gridlock::hang {

// Threads of one grid that stand at one instruction.
struct Crowd {
  // What its wait depends on.
  enum class Needs : uint8_t {
    kNothing,
    kWholeBlock,
    kBarrier,
    kMbarrier,
    kGridBarrier,
    kSharedMemory,
    kGlobalMemory,
    kOtherLanes,
    kOwnWarp
  };

  std::vector<const Wait*> waits;
  std::string kernel;
  Needs needs = Needs::kNothing;
  bool host_visible = false;
  bool awaits_bytes = false;  // at an mbarrier that has all its arrivals
  // Some of it is in a cluster where no thread watches global memory, so no other cluster and no host can help it.
  bool beyond_help = false;
  uint64_t threads = 0;
  report::Label label;
};

// Smaller crowds come first, since many tend to wait for few. Unless `proved`, loops are said to run, not to wait.
std::vector<Crowd> gather_crowds(std::span<const Wait> waits, const engine::Machine& machine, bool proved);

// The labels of `root` and of the next few crowds, with a fact for the rest.
void add_labels(report::Finding& finding, std::span<const Crowd> crowds, const Crowd& root);

}  // namespace gridlock::hang
