#pragma once

#include <optional>
#include <string>

#include "abi/service.h"
#include "report/finding.h"

namespace gridlock::engine {

class Block;
struct Part;

// Thrown, also through compiled code, to end a kernel.
struct KernelFault {
  abi::Fault fault;
  std::optional<report::Finding> finding;  // none if the program chose to end
};

// The thread that a finding is about, and the instruction.
struct Culprit {
  const Block& block;
  uint32_t warp;
  unsigned lane;
  uint32_t position;
};

// "scan.cu:17"
std::string line_text(const SourceLine& where);
// "thread 3 of block 7"
std::string thread_text(const Culprit& culprit);
// "lanes 0-3, 8"
std::string lanes_text(LaneMask lanes);

// "thread 3 of block 7 in KERNEL DEED", with `label` at the instruction.
report::Finding finding_about(const Culprit& culprit, report::Cause cause, const std::string& deed, std::string label);

KernelFault missing_from_own_mask(const Culprit& culprit, LaneMask mask);
KernelFault grid_sync_without_cooperative_launch(const Culprit& culprit);
// Before Volta: `part` stopped at a barrier or a meeting, and left lanes elsewhere.
KernelFault lanes_left_behind(const Block& block, uint32_t warp, const Part& part);
KernelFault barrier_at_two_places(const Culprit& one, const Culprit& other);

}  // namespace gridlock::engine
