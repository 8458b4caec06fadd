#include <algorithm>
#include <unordered_map>

#include "device/graph.h"

namespace gridlock::device {
namespace {

// How many markers, two for each graph launch, a stream takes before the host waits.
constexpr size_t kMostQueued = 4096;

// One launch of a graph. Each chain of nodes gets a stream of its own, a branch.
class Branches {
 public:
  Branches(Context& context, const Stream& parent, Mark start)
      : context_(context), parent_(parent), start_(std::move(start)) {}

  void add(const Node& node) {
    Branch& branch = branch_for(node);
    wait_for_earlier(node, branch.stream);
    current_call().site = node.call_site;
    if (node.enabled) submit(context_, branch.stream, node.command, Form::kGraphNode);
    branch.last = &node;
    const engine::Lock lock = context_.lock();
    ends_[&node] = {branch.stream, branch.stream->issued()};
  }

  [[nodiscard]] std::vector<Dependency> ends() const {
    std::vector<Dependency> all;
    all.reserve(branches_.size());
    for (const Branch& branch : branches_) all.push_back({ends_.at(branch.last), Hold::kGraphEdge});
    return all;
  }

 private:
  struct Branch {
    StreamRef stream;
    const Node* last = nullptr;
  };

  Branch& branch_for(const Node& node) {
    const auto continued = std::ranges::find_if(branches_, [&](const Branch& branch) {
      return branch.stream->tenant == node.tenant && std::ranges::count(node.after, branch.last) > 0;
    });
    if (continued != branches_.end()) return *continued;
    return branches_.emplace_back(
        Branch{context_.create_stream(node.tenant, Stream::Kind::kGraphBranch, parent_.priority)});
  }

  void wait_for_earlier(const Node& node, const StreamRef& stream) {
    std::vector<Dependency> after;
    if (node.after.empty()) after.push_back({start_, Hold::kStreamOrder});
    for (const Node* earlier : node.after) {
      if (ends_.at(earlier).stream != stream) after.push_back({ends_.at(earlier), Hold::kGraphEdge});
    }
    if (after.empty()) return;
    const engine::Lock lock = context_.lock();
    context_.queues().enqueue(stream, Marker{}, std::move(after));
  }

  Context& context_;
  const Stream& parent_;
  Mark start_;
  std::vector<Branch> branches_;
  std::unordered_map<const Node*, Mark> ends_;
};

}  // namespace

void launch(Context& context, const StreamRef& stream, const GraphRef& graph) {
  const HostCall call = current_call();
  engine::Lock lock = context.lock();
  if (stream->kind != Stream::Kind::kGraphBranch && stream->queue.size() > kMostQueued) {
    context.host_threads().wait(
        lock, {.reason = BlockedCall::Reason::kQueueFull, .waits_for = {{stream, stream->issued() - kMostQueued}}});
  }
  Branches branches(context, *stream,
                    context.queues().enqueue(stream, Marker{}, {{graph->last_launch, Hold::kGraphEdge}}));
  lock.unlock();

  for (const Node* node : graph->in_order()) branches.add(*node);

  current_call() = call;
  lock.lock();
  // The marker keeps the graph, and so its memory, until the launch has ended.
  graph->last_launch = context.queues().enqueue(stream, Marker{[graph] {}}, branches.ends());
}

}  // namespace gridlock::device
