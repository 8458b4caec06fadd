// A warp always runs the first block, in the kernel's order, at which any of its lanes stands. The other lanes are
// pending at later blocks. Diamos and others, "SIMD Re-Convergence At Thread Frontiers".
#pragma once

#include <boost/container/flat_set.hpp>
#include <vector>

#include "ir/ir.h"

namespace gridlock::analysis {

using BlockSet = boost::container::flat_set<ir::BlockId>;

// What becomes of lanes that branch to a block.
enum class Fate : uint8_t {
  kRun,
  kExit,  // nothing but the exit is ahead: they are gone at once
  kTrap,  // only a trap is ahead: they run at once, and nothing else matters
};

std::vector<Fate> find_fates(const ir::Kernel& kernel);

// For each block, the blocks at which lanes may be pending while it runs.
std::vector<BlockSet> find_frontiers(const ir::Kernel& kernel, const std::vector<Fate>& fates,
                                     const std::vector<bool>& divergent);

}  // namespace gridlock::analysis
