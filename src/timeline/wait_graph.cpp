#include "timeline/wait_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/wording.h"

namespace gridlock::timeline {
namespace {

using Needs = Stood::Needs;

constexpr size_t kMostCrowds = 8;
constexpr size_t kMostQueues = 4;
constexpr size_t kMostCalls = 4;

bool watches_memory(const Stood::Crowd& crowd) { return crowd.needs >= Needs::kDeviceMemory; }

// The first nodes are the crowds, in their order.
class Builder {
 public:
  Builder(const History& history, Rows& rows)
      : history_(history),
        rows_(rows),
        crowds_(history.stood.crowds.data(), std::min(history.stood.crowds.size(), kMostCrowds)) {}

  WaitGraph build() {
    if (crowds_.empty()) return {};
    for (const Stood::Crowd& crowd : crowds_) add_crowd(crowd);
    add_queues();
    add_held_work();
    add_blocked_calls();
    for (size_t crowd = 0; crowd < crowds_.size(); ++crowd) point_from(crowd);
    return std::move(graph_);
  }

 private:
  size_t add(WaitGraph::Node node) {
    graph_.nodes.push_back(std::move(node));
    return graph_.nodes.size() - 1;
  }

  [[nodiscard]] const std::string& kernel_of(Serial serial) const {
    return history_.shape_of(history_.of(serial)).kernel;
  }
  [[nodiscard]] Serial awaited() const { return history_.hung ? history_.hung->awaited : kNoSerial; }

  // The crowd that the rest of a kernel's threads most likely wait for.
  [[nodiscard]] size_t root_of(Serial serial) const {
    const auto rating = [&](const Stood::Crowd& crowd) {
      return std::pair(crowd.serial == serial, crowd.needs != Needs::kOwnBlock);
    };
    return std::ranges::max_element(crowds_, {}, rating) - crowds_.begin();
  }

  void point_at_kernels(size_t from, auto is_wanted, const std::string& text) {
    for (size_t crowd = 0; crowd < crowds_.size(); ++crowd) {
      const Serial serial = crowds_[crowd].serial;
      if (root_of(serial) == crowd && is_wanted(serial)) graph_.arrows.push_back({from, crowd, text});
    }
  }

  void point_at_kernels_before(size_t from, std::vector<OperationId> operations) {
    std::set<OperationId> seen;
    while (!operations.empty()) {
      const OperationId id = operations.back();
      operations.pop_back();
      const Operation& operation = history_.operations[id];
      if (!operation.finished && seen.insert(id).second)
        std::ranges::copy(operation.after, std::back_inserter(operations));
    }
    point_at_kernels(from, [&](Serial serial) { return seen.contains(history_.by_serial[serial]); }, "its end");
  }

  void add_crowd(const Stood::Crowd& crowd) {
    WaitGraph::Node node{fmt::format("{} of {}", counted(crowd.blocks, "resident block"), kernel_of(crowd.serial)),
                         crowd.label.text, crowd.label.where};
    for (const gpu::SmId sm : crowd.sms)
      node.rows.push_back(rows_.of_sm(history_.of(crowd.serial).issued.stream.device, sm));
    add(std::move(node));
  }

  void add_queues() {
    size_t queues = 0;
    for (const Operation& kernel : history_.operations) {
      if (!kernel.arrived || kernel.finished) continue;
      const Shape& shape = history_.shape_of(kernel);
      const uint64_t unplaced = shape.grid.volume() - kernel.placed;
      const bool is_awaited = kernel.issued.serial == awaited();
      if (unplaced == 0 || (++queues > kMostQueues && !is_awaited)) continue;
      const uint32_t device = kernel.issued.stream.device;
      const size_t node = add({.title = fmt::format("{} of {}", counted(unplaced, "unplaced block"), shape.kernel),
                               .text = "No SM takes them, and a resident block keeps its room until it ends.",
                               .rows = {rows_.of_queue(device)}});
      if (is_awaited) awaited_node_ = node;
      point_at_kernels(node, [&](Serial serial) { return history_.of(serial).issued.stream.device == device; }, "room");
    }
  }

  void add_held_work() {
    if (awaited() == kNoSerial || history_.of(awaited()).arrived) return;
    const Operation& held = history_.of(awaited());
    const Call& call = history_.calls[held.issued.caller.call];
    awaited_node_ =
        add({fmt::format("{}, queued", held.issued.work == Work::kKernel ? kernel_of(awaited()) : call.name),
             fmt::format("Issued from {}. It cannot start before the work ahead of it ends.", call.place),
             call.where,
             {rows_.of_stream(held.issued.stream)}});
    point_at_kernels_before(*awaited_node_, held.after);
  }

  void add_blocked_calls() {
    for (size_t index = 0; index < std::min(history_.stood.calls.size(), kMostCalls); ++index) {
      const Caller caller = history_.stood.calls[index].caller;
      const Call& call = history_.calls[caller.call];
      host_node_ = add({"The host",
                        fmt::format("It is blocked in {}, called from {}.", call.name, call.place),
                        call.where,
                        {rows_.of_thread(caller.thread)}});
      point_at_kernels_before(*host_node_, history_.blocking[index]);
    }
  }

  void point_from(size_t index) {
    const Stood::Crowd& crowd = crowds_[index];
    const auto point = [&](size_t to, const char* text) { graph_.arrows.push_back({index, to, text}); };
    if (crowd.needs == Needs::kOwnBlock) return point(root_of(crowd.serial), "other threads");
    if (!history_.hung) return;
    if (!watches_memory(crowd)) return point(index, "nothing");
    if (kernel_of(crowd.serial) == history_.hung->kernel) {
      const auto held_lanes = std::ranges::find_if(crowds_, [&](const Stood::Crowd& other) {
        return other.serial == crowd.serial && other.needs == Needs::kOwnBlock;
      });
      if (history_.hung->cause == report::Cause::kLockstep && held_lanes != crowds_.end())
        return point(held_lanes - crowds_.begin(), "a write");
      if (awaited_node_) return point(*awaited_node_, "a write");
      if (host_node_ && crowd.needs == Needs::kHostMemory && history_.hung->cause == report::Cause::kStreamOrder)
        return point(*host_node_, "a write");
    }
    if (!nobody_node_)
      nobody_node_ = add({"Nobody that can run", "Every thread that could write that memory has ended, or waits too."});
    point(*nobody_node_, "a write");
  }

  const History& history_;
  Rows& rows_;
  std::span<const Stood::Crowd> crowds_;
  WaitGraph graph_;
  std::optional<size_t> awaited_node_;
  std::optional<size_t> host_node_;
  std::optional<size_t> nobody_node_;
};

}  // namespace

WaitGraph graph_of_waits(const History& history, Rows& rows) { return Builder(history, rows).build(); }

}  // namespace gridlock::timeline
