#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/plan.h"

namespace gridlock::codegen {

// Like accesses at constant distances from each other, as unrolled loops, stencils and structs give. One check covers
// them all, and neighbours move together.
struct Run {
  struct Member {
    const ir::Instruction* access;
    int64_t offset;  // from the leader's address
  };
  std::vector<Member> members;    // in program order
  const ir::Instruction* leader;  // where all are made: the first load, or the last store
};

// The run of each access in a block. Unless `joinable(access)`, it is alone in it.
std::unordered_map<const ir::Instruction*, std::shared_ptr<Run>> find_runs(
    const analysis::Plan& plan, ir::BlockId block, const std::function<bool(const ir::Instruction&)>& joinable);

}  // namespace gridlock::codegen
