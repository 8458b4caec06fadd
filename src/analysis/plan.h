#pragma once

#include "analysis/definitions.h"
#include "analysis/divergence.h"
#include "analysis/frame.h"
#include "analysis/sites.h"

namespace gridlock::analysis {

// Every analysis of a prepared kernel.
struct Plan {
  Plan(const ir::Kernel& prepared, bool analysed, bool preemptible = false);
  Plan(const Plan&) = delete;

  const ir::Kernel& kernel;
  Definitions definitions;
  Loops loops;
  Sites sites;
  PreemptionPoints points;
  std::vector<abi::Loop> slices;
  Divergence divergence;
  Frame frame;

  // What a warp's budget pays for one turn of the loop, inner loops aside.
  [[nodiscard]] uint64_t cost_of_turn(LoopId loop) const;
  // What the engine needs of all that. `observed` is as in abi::Variant.
  [[nodiscard]] abi::KernelInfo describe(bool observed) const;
};

}  // namespace gridlock::analysis
