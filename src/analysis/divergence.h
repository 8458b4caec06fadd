#pragma once

#include <vector>

#include "analysis/frontiers.h"
#include "analysis/loops.h"
#include "analysis/preemption.h"
#include "analysis/shape.h"

namespace gridlock::analysis {

// Which values and branches differ between the lanes that run together. Each depends on the other.
class Divergence {
 public:
  // `may_split[loop]`: the engine may part the lanes in that loop from those that have left it.
  // Unless `analysed`, only leaves are uniform.
  Divergence(const ir::Kernel& kernel, const Loops& loops, const std::vector<bool>& may_split,
             const PreemptionPoints& points, bool analysed);

  [[nodiscard]] const Shape& shape(ir::ValueId value) const { return shapes_[value]; }
  [[nodiscard]] const Range& range(ir::ValueId value) const { return ranges_[value]; }
  [[nodiscard]] Fate fate(ir::BlockId block) const { return fates_[block]; }
  [[nodiscard]] bool is_divergent(ir::BlockId block) const { return divergent_[block]; }
  [[nodiscard]] const BlockSet& frontier(ir::BlockId block) const { return frontiers_[block]; }
  // Are all lanes of the warp that have not exited here?
  [[nodiscard]] bool is_converged(ir::BlockId block) const { return frontiers_[block].empty() && block < first_split_; }
  // Are all 32?
  [[nodiscard]] bool is_full(ir::BlockId block) const {
    return is_converged(block) && block < first_loss_ && fates_[block] == Fate::kRun;
  }

 private:
  bool update_shapes();
  bool update_control(const std::vector<bool>& may_split);
  [[nodiscard]] Shape phi_shape(const ir::Instruction& phi, ir::BlockId block) const;
  [[nodiscard]] Shape result_shape(const ir::Instruction& instruction, size_t result, ir::BlockId block) const;
  [[nodiscard]] ir::BlockId first_that_can_follow(ir::BlockId block) const;

  const ir::Kernel& kernel_;
  const Loops& loops_;
  const PreemptionPoints& points_;
  bool analysed_;
  std::vector<Range> ranges_;
  std::vector<Shape> shapes_;
  std::vector<Fate> fates_;
  std::vector<bool> divergent_;
  std::vector<BlockSet> frontiers_;
  ir::BlockId first_split_ = ir::kNone;  // from here on, the warp may be in several parts
  ir::BlockId first_loss_ = ir::kNone;   // from here on, some of its lanes may have exited
};

}  // namespace gridlock::analysis
