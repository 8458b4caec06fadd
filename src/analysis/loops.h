#pragma once

#include <vector>

#include "analysis/graph.h"

namespace gridlock::analysis {

using LoopId = uint32_t;

// The natural loops of a reducible graph. An outer loop comes before those in it.
class Loops {
 public:
  struct Loop {
    ir::BlockId header;
    ir::Blocks latches;
    LoopId parent;
    std::vector<ir::BlockId> blocks;  // those of inner loops too
  };

  explicit Loops(const ir::Kernel& kernel);

  [[nodiscard]] const std::vector<Loop>& all() const { return loops_; }
  const Loop& operator[](LoopId loop) const { return loops_[loop]; }
  [[nodiscard]] LoopId innermost(ir::BlockId block) const { return innermost_[block]; }  // or ir::kNone
  // ir::kNone contains every block.
  [[nodiscard]] bool contains(LoopId loop, ir::BlockId block) const;
  [[nodiscard]] bool is_header(ir::BlockId block) const;

 private:
  std::vector<Loop> loops_;
  std::vector<LoopId> innermost_;
};

}  // namespace gridlock::analysis
