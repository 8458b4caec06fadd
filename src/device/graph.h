#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/command.h"

namespace gridlock::device {

struct Node : std::enable_shared_from_this<Node> {
  Graph* graph = nullptr;  // null once that is gone
  Command command;
  TenantId tenant = 0;
  std::vector<Node*> after;
  std::weak_ptr<Node> original;  // of a node in a clone
  const void* call_site = nullptr;
  bool enabled = true;
  std::vector<void*> argument_pointers;  // the API's own

  // A child graph is copied, so that it belongs to this node alone.
  void set(Command new_command);
};
using NodeRef = std::shared_ptr<Node>;

// Why one graph cannot take the place of another.
struct Mismatch {
  enum class Kind : uint8_t { kTopology, kNodeType };

  Kind kind;
  Node* node = nullptr;  // in the newer graph, if one node is to blame
};

// Commands and the order between them. An executable graph is a clone. As in CUDA, a graph is not thread-safe.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  [[nodiscard]] const std::vector<NodeRef>& nodes() const { return nodes_; }

  NodeRef add(Command command, TenantId tenant, std::vector<Node*> after);
  void remove(const Node& node);
  void connect(Node& from, Node& to);
  void disconnect(const Node& from, Node& to);

  // Refuses a graph with a cycle.
  [[nodiscard]] std::vector<const Node*> in_order() const;
  [[nodiscard]] GraphRef clone() const;
  [[nodiscard]] NodeRef clone_of(const Node& original) const;

  // Takes the commands of a graph of the same shape, or else changes nothing.
  std::optional<Mismatch> update(const Graph& newer);

  uint64_t flags = 0;  // the API's own
  Mark last_launch;    // the next one waits for it; guarded by the engine's lock

 private:
  [[nodiscard]] std::optional<Mismatch> compare(const Graph& newer) const;
  [[nodiscard]] std::vector<std::vector<size_t>> edges() const;

  std::vector<NodeRef> nodes_;  // in order of creation
};

// Queues every node, with independent branches in streams of their own.
void launch(Context& context, const StreamRef& stream, const GraphRef& graph);

}  // namespace gridlock::device
