// A graph's shape, and executable graphs.
#include "api/common/graphs.h"

#include <algorithm>
#include <functional>

#include "device/capture.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using Nodes = std::vector<device::Node*>;

// CUDA's way to return a list: without a buffer its length, else as much as fits, and nulls in the rest.
void store_nodes(Call& call, const Nodes& nodes, cudaGraphNode_t* buffer, size_t* count) {
  const size_t room = buffer != nullptr ? required(count) : 0;
  for (size_t i = 0; i < room; ++i) buffer[i] = i < nodes.size() ? handle_of(call, *nodes[i]) : nullptr;
  required(count) = buffer != nullptr ? std::min(room, nodes.size()) : nodes.size();
}

Nodes nodes_where(const device::Graph& graph, auto wanted) {
  Nodes nodes;
  for (const device::NodeRef& node : graph.nodes()) {
    if (wanted(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

void for_each_edge(Call& call, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count, auto action) {
  const Nodes earlier = nodes_at(call, from, count);
  const Nodes later = nodes_at(call, to, count);
  for (size_t i = 0; i < count; ++i) action(*earlier[i], *later[i]);
}

device::Graph& graph_of(const device::Node& node) { return required(node.graph); }

void forget_nodes(Call& call, const device::Graph& graph) {
  for (const device::NodeRef& node : graph.nodes()) call.runtime.nodes.forget(*node);
}

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(flags, 0);
    required(graph) = call.runtime.graphs.add(std::make_shared<device::Graph>());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&](Call& call) { forget_nodes(call, *call.runtime.graphs.remove(graph)); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return runtime_call(
      [&](Call& call) { required(clone) = call.runtime.graphs.add(call.runtime.graphs.at(graph)->clone()); });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return runtime_call([&](Call& call) {
    required(node) = handle_of(call, *call.runtime.graphs.at(clone)->clone_of(*call.runtime.nodes.at(original)));
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return runtime_call([&](Call& call) {
    const device::NodeRef node = call.runtime.nodes.at(handle);
    graph_of(*node).remove(*node);
    call.runtime.nodes.remove(handle);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return runtime_call([&](Call& call) {
    store_nodes(call, nodes_where(*call.runtime.graphs.at(graph), [](const auto&) { return true; }), nodes, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return runtime_call([&](Call& call) {
    const auto is_root = [](const device::Node& node) { return node.after.empty(); };
    store_nodes(call, nodes_where(*call.runtime.graphs.at(graph), is_root), nodes, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* data,
                              size_t* count) {
  return runtime_call([&](Call& call) {
    require((from == nullptr) == (to == nullptr));
    Nodes earlier;
    Nodes later;
    for (const device::NodeRef& node : call.runtime.graphs.at(graph)->nodes()) {
      earlier.insert(earlier.end(), node->after.begin(), node->after.end());
      later.resize(earlier.size(), node.get());
    }
    size_t room = required(count);
    store_nodes(call, earlier, from, &room);
    store_nodes(call, later, to, count);
    clear_edge_data(data, *count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                                         size_t* count) {
  return runtime_call([&](Call& call) {
    store_nodes(call, call.runtime.nodes.at(node)->after, nodes, count);
    clear_edge_data(data, *count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                                           size_t* count) {
  return runtime_call([&](Call& call) {
    const device::NodeRef node = call.runtime.nodes.at(handle);
    const auto follows = [&](const device::Node& other) { return std::ranges::count(other.after, node.get()) > 0; };
    store_nodes(call, nodes_where(graph_of(*node), follows), nodes, count);
    clear_edge_data(data, *count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*data*/, size_t count) {
  return runtime_call([&](Call& call) {
    for_each_edge(call, from, to, count, std::bind_front(&device::Graph::connect, call.runtime.graphs.at(graph)));
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*data*/, size_t count) {
  return runtime_call([&](Call& call) {
    for_each_edge(call, from, to, count, std::bind_front(&device::Graph::disconnect, call.runtime.graphs.at(graph)));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return runtime_call([&](Call& call) { instantiate(call, executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return runtime_call([&](Call& call) { instantiate(call, executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return runtime_call([&](Call& call) {
    required(parameters).errNode_out = nullptr;
    parameters->result_out = cudaGraphInstantiateError;
    instantiate(call, executable, graph, parameters->flags & ~uint64_t{cudaGraphInstantiateFlagUpload});
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return runtime_call([&](Call& call) { required(flags) = call.runtime.executables.at(executable)->flags; });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return runtime_call([&](Call& call) {
    required(result) = {cudaGraphExecUpdateSuccess};
    const auto mismatch = call.runtime.executables.at(executable)->update(*call.runtime.graphs.at(graph));
    if (!mismatch) return;
    const bool reshaped = mismatch->kind == device::Mismatch::Kind::kTopology;
    *result = {reshaped ? cudaGraphExecUpdateErrorTopologyChanged : cudaGraphExecUpdateErrorNodeTypeChanged,
               mismatch->node != nullptr ? handle_of(call, *mismatch->node) : nullptr};
    throw device::Refused(Refusal::kGraphUpdateFailed);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call([&](Call& call) { call.runtime.executables.remove(executable); });
}

// There is nowhere to upload it to.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call([&](Call& call) {
    call.runtime.executables.at(executable);
    call.context.captures().forbid(*call.stream(stream));
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call([&](Call& call) {
    device::submit(call.context, call.stream(stream), device::GraphLaunch{call.runtime.executables.at(executable)});
  });
}

// Graphs keep no memory beyond that of their nodes.
cudaError_t cudaDeviceGraphMemTrim(int device) {
  return runtime_call([&](Call& call) { static_cast<void>(call.device(device)); });
}

}  // extern "C"
}  // namespace gridlock::api
