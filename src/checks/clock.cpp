#include "checks/clock.h"

#include <algorithm>

namespace gridlock::checks {

struct Clock::Leaf : Node {
  Leaf(Agent agent, const Times& of_lanes) : Node(agent, 0), times(of_lanes) {}
  Times times;
};

const Clock::Times* Clock::find(Agent agent) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(agent)].get();
  return node != nullptr && node->prefix == agent ? &static_cast<const Leaf*>(node)->times : nullptr;
}

void Clock::raise(Agent agent, const Times& times) { root_ = merge(root_, new Leaf(agent, times)); }

Clock::Tree Clock::merge_leaves(const Tree& one, const Tree& other) {
  const Times& a = static_cast<const Leaf&>(*one).times;
  const Times& b = static_cast<const Leaf&>(*other).times;
  Times later;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) later[lane] = std::max(a[lane], b[lane]);
  if (later == a) return one;
  return later == b ? other : new Leaf(one->prefix, later);
}

// Returns one of its arguments where it can, since later joins are quick only while trees share their nodes.
Clock::Tree Clock::merge(const Tree& one, const Tree& other) {
  if (one == nullptr || one == other) return other;
  if (one->bit < other->bit) return merge(other, one);
  if (one->bit == 0 && one->prefix == other->prefix) return merge_leaves(one, other);
  if (!one->spans(other->prefix)) {
    const Agent bit = std::bit_floor(one->prefix ^ other->prefix);
    return (one->prefix & bit) == 0 ? new Node(one->prefix, bit, one, other) : new Node(one->prefix, bit, other, one);
  }
  std::array<Tree, 2> sides = one->sides;
  if (one->bit == other->bit) {
    sides = {merge(sides[0], other->sides[0]), merge(sides[1], other->sides[1])};
  } else {
    Tree& side = sides[one->side_of(other->prefix)];
    side = merge(side, other);
  }
  if (sides == one->sides) return one;
  return sides == other->sides ? other : new Node(one->prefix, one->bit, std::move(sides[0]), std::move(sides[1]));
}

}  // namespace gridlock::checks
