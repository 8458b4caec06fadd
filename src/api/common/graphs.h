#pragma once

#include <span>
#include <vector>

#include "api/call.h"
#include "device/graph.h"

namespace gridlock::api {

std::vector<device::Node*> nodes_at(Call& call, const cudaGraphNode_t* handles, size_t count);
cudaGraphNode_t handle_of(Call& call, device::Node& node);

// Where a new node goes.
struct Slot {
  cudaGraphNode_t* handle;
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  size_t after_count;
};

// The node runs in the context of its kernel's module, or else in `owner`, or else in the current one.
void add(Call& call, Slot slot, device::Command command, CUcontext owner = nullptr);
void change(Call& call, const device::NodeRef& node, device::Command command);

device::NodeRef node_at(Call& call, cudaGraphNode_t node);
device::NodeRef node_at(Call& call, cudaGraphExec_t executable, cudaGraphNode_t original);

template <class Kind>
Kind& command_of(Call& call, cudaGraphNode_t node) {
  return required(std::get_if<Kind>(&node_at(call, node)->command));
}

void instantiate(Call& call, cudaGraphExec_t* handle, cudaGraph_t graph, unsigned long long flags);

// Each kind of node has the same three entry points: to add one, to change it, and to change an executable's copy.
#define NODE_ENTRY_POINTS(Status, api_call, add_name, set_name, exec_set_name, parameters, command)     \
  Status add_name(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, \
                  LIST parameters) {                                                                    \
    return api_call([&](Call& call) { add(call, {node, graph, after, count}, command); });              \
  }                                                                                                     \
  Status set_name(cudaGraphNode_t node, LIST parameters) {                                              \
    return api_call([&](Call& call) { change(call, node_at(call, node), command); });                   \
  }                                                                                                     \
  Status exec_set_name(cudaGraphExec_t executable, cudaGraphNode_t node, LIST parameters) {             \
    return api_call([&](Call& call) { change(call, node_at(call, executable, node), command); });       \
  }

// Every edge here waits for the whole of the earlier node, which is also a valid reading of a programmatic edge.
inline void clear_edge_data(cudaGraphEdgeData* data, size_t count) {
  if (data != nullptr) std::fill_n(data, count, cudaGraphEdgeData{});
}

}  // namespace gridlock::api
