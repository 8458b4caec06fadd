#pragma once

#include <vector>

#include "ir/ir.h"

namespace gridlock::analysis {

// The successors of each node.
using Graph = std::vector<ir::Blocks>;

Graph control_flow(const ir::Kernel& kernel);
Graph reversed(const Graph& graph);
// The nodes that `root` reaches. Of two successors, the first comes first where the edges allow it.
std::vector<ir::BlockId> reverse_postorder(const Graph& graph, ir::BlockId root = 0);

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
class Dominators {
 public:
  explicit Dominators(const Graph& graph, ir::BlockId root = 0);

  [[nodiscard]] const std::vector<ir::BlockId>& order() const { return order_; }  // reverse postorder
  [[nodiscard]] uint32_t rank(ir::BlockId node) const { return rank_[node]; }     // in that order
  [[nodiscard]] ir::BlockId parent(ir::BlockId node) const { return parent_[node]; }
  [[nodiscard]] bool dominates(ir::BlockId above, ir::BlockId below) const;
  // For each node, the joins where its dominance ends.
  [[nodiscard]] Graph frontiers() const;

 private:
  [[nodiscard]] ir::BlockId common(ir::BlockId a, ir::BlockId b) const;

  Graph predecessors_;
  std::vector<ir::BlockId> order_;
  std::vector<uint32_t> rank_;
  std::vector<ir::BlockId> parent_;  // the root is its own
};

}  // namespace gridlock::analysis
