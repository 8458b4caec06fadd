#include "profile/stretch.h"

#include <list>
#include <unordered_map>
#include <utility>

namespace gridlock::profile {
namespace {

constexpr size_t kWindow = 160;          // instructions that the scheduler chooses among
constexpr size_t kMostOrderChecks = 48;  // earlier accesses that one is compared with
constexpr size_t kMostSources = 12;
constexpr int kRegistersForOtherUses = 12;
constexpr int kLeastRegistersForLoads = 6;
constexpr double kAssumedGlobalLatency = 300;
constexpr double kAssumedSharedLatency = 30;

struct Node {
  const Operation* operation;
  uint32_t part;
  std::vector<uint32_t> sources;     // slots
  std::vector<uint32_t> after;       // nodes, for the order of memory
  std::vector<uint32_t> base_value;  // the slots that its base register stands for
  double priority = 0;
  double ready = -1;  // of its result, once it is scheduled
  int unread_registers = 0;
};

double assumed_latency(const Operation& operation) {
  if (operation.action != Action::kLoad && operation.action != Action::kAtomic) return operation.latency;
  return operation.in_shared ? kAssumedSharedLatency : kAssumedGlobalLatency;
}

bool must_follow(const Node& later, const Node& earlier) {
  const Operation& a = *later.operation;
  const Operation& b = *earlier.operation;
  if (a.is_read_only || b.is_read_only) return false;
  if (a.action > Action::kShuffle || b.action > Action::kShuffle || (a.is_ordered && b.is_ordered)) return true;
  if (a.action == Action::kShuffle || b.action == Action::kShuffle) return false;
  if (a.action == Action::kLoad && b.action == Action::kLoad) return false;
  if (a.in_shared != b.in_shared && !a.in_any_space && !b.in_any_space) return false;
  const bool same_base = a.base == b.base && a.base != Operation::kNone && later.base_value == earlier.base_value;
  return !same_base || (a.offset == b.offset && later.part == earlier.part);
}

class Builder {
 public:
  explicit Builder(const Code& code) : code_(code), first_slot_(code.registers.size()) {}

  // The branches between the parts are dropped, and all but the last turn's counting.
  void add(uint32_t number, uint32_t part, bool is_last, bool repeats) {
    const Segment& segment = code_.segments[number];
    for (uint32_t index = segment.first; index < segment.end; ++index) {
      const Operation& operation = code_.operations[index];
      const bool is_dropped =
          (repeats && operation.only_turns_loop) || (!is_last && operation.action == Action::kBranch);
      std::vector<uint32_t> sources = sources_of(operation.reads);
      if (segment.is_predicated && part > 0 && operation.action != Action::kNothing) append(sources, guard_);
      if (operation.action == Action::kBranch) guard_ = sources;
      if (operation.action != Action::kNothing && !is_dropped)
        sources = {add_node(operation, part, std::move(sources))};
      for (const uint32_t written : operation.writes) values_[written] = sources;
    }
  }

  Stretch finish(int registers_for_loads) {
    find_priorities();
    Stretch stretch;
    for (const uint32_t index : schedule(registers_for_loads)) {
      const Node& node = nodes_[index];
      const uint32_t first = stretch.sources.size();
      stretch.sources.insert(stretch.sources.end(), node.sources.begin(), node.sources.end());
      stretch.instructions.push_back(
          {node.operation, node.part, first_slot_ + index, first, static_cast<uint32_t>(stretch.sources.size())});
    }
    for (const auto& [number, slots] : values_) {
      if (!slots.empty() && code_.outlives_segment(number))
        stretch.exports.push_back({number, std::ranges::max(slots)});
    }
    return stretch;
  }

 private:
  static void append(std::vector<uint32_t>& to, const std::vector<uint32_t>& slots) {
    for (const uint32_t slot : slots) {
      if (std::ranges::count(to, slot) == 0 && to.size() < kMostSources) to.push_back(slot);
    }
  }

  [[nodiscard]] std::vector<uint32_t> sources_of(const std::vector<uint32_t>& registers) const {
    std::vector<uint32_t> slots;
    for (const uint32_t number : registers) {
      const auto known = values_.find(number);
      append(slots, known == values_.end() ? std::vector{number} : known->second);
    }
    return slots;
  }

  uint32_t add_node(const Operation& operation, uint32_t part, std::vector<uint32_t> sources) {
    Node node{&operation, part, std::move(sources)};
    if (operation.has_requests()) {
      node.base_value = sources_of({operation.base});
      for (const uint32_t earlier : std::span(accesses_).last(std::min(accesses_.size(), kMostOrderChecks))) {
        if (must_follow(node, nodes_[earlier])) node.after.push_back(earlier);
      }
      accesses_.push_back(nodes_.size());
    }
    nodes_.push_back(std::move(node));
    return first_slot_ + nodes_.size() - 1;
  }

  void for_each_producer(const Node& node, auto visit) {
    for (const uint32_t slot : node.sources) {
      if (slot >= first_slot_) visit(nodes_[slot - first_slot_]);
    }
  }

  // The longest path to the end.
  void find_priorities() {
    for (size_t index = nodes_.size(); index-- > 0;) {
      Node& node = nodes_[index];
      node.priority += assumed_latency(*node.operation);
      const auto raise = [&](Node& earlier) { earlier.priority = std::max(earlier.priority, node.priority); };
      for_each_producer(node, raise);
      for (const uint32_t earlier : node.after) raise(nodes_[earlier]);
    }
  }

  // Negative if something that it needs has not been scheduled.
  double earliest_start(const Node& node, double now) {
    bool is_possible = std::ranges::all_of(node.after, [&](uint32_t earlier) { return nodes_[earlier].ready >= 0; });
    for_each_producer(node, [&](const Node& producer) {
      is_possible &= producer.ready >= 0;
      now = std::max(now, producer.ready);
    });
    return is_possible ? now : -1;
  }

  // Nothing passes a routine or a branch, and a load moves up only while there are registers for it.
  std::list<uint32_t>::iterator choose(std::list<uint32_t>& left, double now, int free_registers) {
    auto best = left.begin();
    std::pair best_rank(earliest_start(nodes_[*best], now), -nodes_[*best].priority);
    size_t seen = 0;
    for (auto next = left.begin(); next != left.end() && seen++ < kWindow; ++next) {
      const Node& node = nodes_[*next];
      const Action action = node.operation->action;
      if (action == Action::kBranch || action == Action::kRoutine) break;
      if (action == Action::kLoad && std::ssize(node.operation->writes) > free_registers) continue;
      const std::pair rank(earliest_start(node, now), -node.priority);
      if (rank.first >= 0 && rank < best_rank) std::tie(best, best_rank) = std::pair(next, rank);
    }
    return best;
  }

  std::vector<uint32_t> schedule(int free_registers) {
    std::list<uint32_t> left;
    for (uint32_t index = 0; index < nodes_.size(); ++index) left.push_back(index);
    std::vector<uint32_t> order;
    for (double now = 0; !left.empty();) {
      const auto chosen = choose(left, now, free_registers);
      Node& node = nodes_[order.emplace_back(*chosen)];
      left.erase(chosen);
      now = earliest_start(node, now);
      node.ready = now + assumed_latency(*node.operation);
      now += std::max<double>(node.operation->issues, node.operation->action == Action::kLoad ? 2 : 0);
      for_each_producer(node, [&](Node& producer) { free_registers += std::exchange(producer.unread_registers, 0); });
      if (node.operation->action == Action::kLoad) node.unread_registers = node.operation->writes.size();
      free_registers -= node.unread_registers;
    }
    return order;
  }

  const Code& code_;
  uint32_t first_slot_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> accesses_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> values_;  // by register: the slots that it stands for
  std::vector<uint32_t> guard_;                                 // of the last branch
};

}  // namespace

const Stretch& Stretches::of(const std::vector<uint32_t>& segments) {
  if (const auto known = known_.find(segments); known != known_.end()) return known->second;
  Builder builder(code_);
  for (uint32_t part = 0; part < segments.size(); ++part) {
    const bool is_last = part + 1 == segments.size();
    builder.add(segments[part], part, is_last, !is_last && segments[part + 1] == segments[part]);
  }
  const int for_loads = std::max(static_cast<int>(registers_) - kRegistersForOtherUses, kLeastRegistersForLoads);
  const Stretch& stretch = known_[segments] = builder.finish(for_loads);
  longest_ = std::max(longest_, stretch.instructions.size());
  return stretch;
}

}  // namespace gridlock::profile
