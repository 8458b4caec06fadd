#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>

#include "support/lanes.h"

namespace gridlock::checks {

// A vector clock: for each agent, the time before which its lanes' accesses are known to have happened.
//
// A launch has millions of threads, so this is a persistent Patricia tree (Okasaki and Gill, "Fast mergeable integer
// maps"). A copy is free, and a join costs only as much as the two clocks differ.
class Clock {
 public:
  using Agent = uint64_t;
  using Times = PerLane<uint32_t>;

  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  // Null if nothing is known of the agent.
  [[nodiscard]] const Times* find(Agent agent) const;
  // For an agent that has no lanes.
  [[nodiscard]] uint32_t time_of(Agent agent) const {
    const Times* times = find(agent);
    return times == nullptr ? 0 : times->front();
  }

  void join(const Clock& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = merge(root_, other.root_);
  }
  void raise(Agent agent, const Times& times);
  void raise(Agent agent, uint32_t time) { raise(agent, Times{time}); }

  // Whether they are one tree. Equal clocks may not be.
  [[nodiscard]] bool is(const Clock& other) const { return root_ == other.root_; }

 private:
  struct Node;
  struct Leaf;
  using Tree = boost::intrusive_ptr<const Node>;
  struct Node : boost::intrusive_ref_counter<Node, boost::thread_unsafe_counter> {
    Node(Agent shared_bits, Agent deciding_bit, Tree without = {}, Tree with = {})
        : prefix(shared_bits), bit(deciding_bit), sides{std::move(without), std::move(with)} {}
    virtual ~Node() = default;

    [[nodiscard]] bool spans(Agent agent) const { return (agent ^ prefix) / 2 < bit; }
    [[nodiscard]] size_t side_of(Agent agent) const { return (agent & bit) != 0 ? 1 : 0; }

    Agent prefix;  // any agent below
    Agent bit;     // 0 in a leaf
    std::array<Tree, 2> sides;
  };

  static Tree merge(const Tree& one, const Tree& other);
  static Tree merge_leaves(const Tree& one, const Tree& other);

  Tree root_;
};

}  // namespace gridlock::checks
