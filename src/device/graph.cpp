#include "device/graph.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>

namespace gridlock::device {

void Node::set(Command new_command) {
  if (auto* child = std::get_if<GraphLaunch>(&new_command)) child->graph = child->graph->clone();
  command = std::move(new_command);
}

// The program may still hold handles to the nodes.
Graph::~Graph() {
  for (const NodeRef& node : nodes_) {
    node->graph = nullptr;
    node->after.clear();
  }
}

NodeRef Graph::add(Command command, TenantId tenant, std::vector<Node*> after) {
  for (Node* earlier : after) require(earlier->graph == this && std::ranges::count(after, earlier) == 1);
  const NodeRef node = std::make_shared<Node>();
  node->graph = this;
  node->set(std::move(command));
  node->tenant = tenant;
  node->after = std::move(after);
  node->call_site = current_call().site;
  return nodes_.emplace_back(node);
}

void Graph::remove(const Node& node) {
  for (const NodeRef& other : nodes_) std::erase(other->after, &node);
  std::erase_if(nodes_, [&](const NodeRef& other) { return other.get() == &node; });
}

void Graph::connect(Node& from, Node& to) {
  require(from.graph == this && to.graph == this && &from != &to && std::ranges::count(to.after, &from) == 0);
  to.after.push_back(&from);
}

void Graph::disconnect(const Node& from, Node& to) { require(to.graph == this && std::erase(to.after, &from) > 0); }

// For each node, the indices of those that it comes after.
std::vector<std::vector<size_t>> Graph::edges() const {
  std::unordered_map<const Node*, size_t> index_of;
  for (const NodeRef& node : nodes_) index_of.emplace(node.get(), index_of.size());
  std::vector<std::vector<size_t>> edges(nodes_.size());
  for (size_t i = 0; i < nodes_.size(); ++i) {
    for (const Node* earlier : nodes_[i]->after) edges[i].push_back(index_of.at(earlier));
  }
  return edges;
}

// Kahn's algorithm, oldest node first.
std::vector<const Node*> Graph::in_order() const {
  const std::vector<std::vector<size_t>> before = edges();
  std::vector<std::vector<size_t>> later(nodes_.size());
  std::vector<size_t> unmet(nodes_.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    for (const size_t earlier : before[i]) later[earlier].push_back(i);
    unmet[i] = before[i].size();
    if (unmet[i] == 0) ready.push(i);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    order.push_back(nodes_[next].get());
    for (const size_t i : later[next]) {
      if (--unmet[i] == 0) ready.push(i);
    }
  }
  require(order.size() == nodes_.size());
  return order;
}

GraphRef Graph::clone() const {
  GraphRef copy = std::make_shared<Graph>();
  for (const NodeRef& node : nodes_) {
    const NodeRef twin = copy->add(node->command, node->tenant, {});
    twin->original = node;
    twin->call_site = node->call_site;
  }
  const std::vector<std::vector<size_t>> before = edges();
  for (size_t i = 0; i < nodes_.size(); ++i) {
    for (const size_t earlier : before[i]) copy->nodes_[i]->after.push_back(copy->nodes_[earlier].get());
  }
  return copy;
}

NodeRef Graph::clone_of(const Node& original) const {
  const auto twin =
      std::ranges::find_if(nodes_, [&](const NodeRef& node) { return node->original.lock().get() == &original; });
  require(twin != nodes_.end());
  return *twin;
}

std::optional<Mismatch> Graph::compare(const Graph& newer) const {
  if (edges() != newer.edges()) return Mismatch{Mismatch::Kind::kTopology};
  for (size_t i = 0; i < nodes_.size(); ++i) {
    Node& node = *newer.nodes_[i];
    if (node.command.index() != nodes_[i]->command.index()) return Mismatch{Mismatch::Kind::kNodeType, &node};
    const auto* child = std::get_if<GraphLaunch>(&nodes_[i]->command);
    if (child == nullptr) continue;
    if (const auto inside = child->graph->compare(*std::get<GraphLaunch>(node.command).graph)) return inside;
  }
  return std::nullopt;
}

std::optional<Mismatch> Graph::update(const Graph& newer) {
  if (const std::optional<Mismatch> mismatch = compare(newer)) return mismatch;
  for (size_t i = 0; i < nodes_.size(); ++i) nodes_[i]->set(newer.nodes_[i]->command);
  return std::nullopt;
}

}  // namespace gridlock::device
