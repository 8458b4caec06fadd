#include "analysis/graph.h"

#include <algorithm>

namespace gridlock::analysis {

using ir::BlockId;
using ir::kNone;

Graph control_flow(const ir::Kernel& kernel) {
  Graph graph;
  for (const ir::Block& block : kernel.blocks) graph.push_back(block.successors);
  return graph;
}

Graph reversed(const Graph& graph) {
  Graph result(graph.size());
  for (BlockId from = 0; from < graph.size(); ++from) {
    for (const BlockId to : graph[from]) result[to].push_back(from);
  }
  return result;
}

std::vector<BlockId> reverse_postorder(const Graph& graph, BlockId root) {
  std::vector<BlockId> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<BlockId, size_t>> path{{root, graph[root].size()}};
  seen[root] = true;
  while (!path.empty()) {
    auto& [node, unvisited] = path.back();
    if (unvisited == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (const BlockId next = graph[node][--unvisited]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, graph[next].size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

Dominators::Dominators(const Graph& graph, BlockId root)
    : predecessors_(reversed(graph)),
      order_(reverse_postorder(graph, root)),
      rank_(graph.size(), kNone),
      parent_(graph.size(), kNone) {
  for (uint32_t rank = 0; rank < order_.size(); ++rank) rank_[order_[rank]] = rank;
  parent_[root] = root;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BlockId node : std::span(order_).subspan(1)) {
      BlockId parent = kNone;
      for (const BlockId from : predecessors_[node]) {
        if (parent_[from] != kNone) parent = parent == kNone ? from : common(parent, from);
      }
      changed |= std::exchange(parent_[node], parent) != parent;
    }
  }
}

BlockId Dominators::common(BlockId a, BlockId b) const {
  while (a != b) {
    if (rank_[a] < rank_[b]) std::swap(a, b);
    a = parent_[a];
  }
  return a;
}

bool Dominators::dominates(BlockId above, BlockId below) const {
  while (rank_[below] > rank_[above]) below = parent_[below];
  return above == below;
}

Graph Dominators::frontiers() const {
  Graph result(parent_.size());
  for (const BlockId join : order_) {
    for (BlockId node : predecessors_[join]) {
      for (; rank_[node] != kNone && node != parent_[join]; node = parent_[node]) {
        if (result[node].empty() || result[node].back() != join) result[node].push_back(join);
      }
    }
  }
  return result;
}

}  // namespace gridlock::analysis
