#include "analysis/loops.h"

namespace gridlock::analysis {

using ir::BlockId;
using ir::kNone;

Loops::Loops(const ir::Kernel& kernel) : innermost_(kernel.blocks.size(), kNone) {
  const Graph graph = control_flow(kernel);
  const Graph predecessors = reversed(graph);
  const Dominators dominators(graph);
  for (const BlockId header : dominators.order()) {
    Loop loop{.header = header, .parent = innermost_[header], .blocks = {header}};
    for (const BlockId from : predecessors[header]) {
      if (dominators.rank(from) >= dominators.rank(header)) loop.latches.push_back(from);
    }
    if (loop.latches.empty()) continue;

    const LoopId id = loops_.size();
    innermost_[header] = id;
    for (ir::Blocks work = loop.latches; !work.empty();) {
      const BlockId block = work.back();
      work.pop_back();
      if (std::exchange(innermost_[block], id) == id) continue;
      loop.blocks.push_back(block);
      work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
    }
    loops_.push_back(std::move(loop));
  }
}

bool Loops::contains(LoopId loop, BlockId block) const {
  LoopId around = innermost_[block];
  while (around != loop && around != kNone) around = loops_[around].parent;
  return around == loop;
}

bool Loops::is_header(BlockId block) const {
  return innermost_[block] != kNone && loops_[innermost_[block]].header == block;
}

}  // namespace gridlock::analysis
