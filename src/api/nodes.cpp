// Adding a graph's nodes, and reading and changing them.
#include "api/copies.h"
#include "api/graphs.h"
#include "api/launch.h"
#include "api/node_parameters.h"

namespace gridlock::api {
namespace {

// Where a new node goes.
struct Slot {
  cudaGraphNode_t* handle;
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  size_t after_count;
};

void add(Call& call, Slot slot, device::Command command) {
  device::validate(call.context, call.device(), command);
  cudaGraphNode_t& result = required(slot.handle);
  result = handle_of(call, *call.runtime.graphs.at(slot.graph)
                                ->add(std::move(command), call.device(), nodes_at(call, slot.after, slot.after_count)));
}

device::NodeRef node_at(Call& call, cudaGraphNode_t node) { return call.runtime.nodes.at(node); }

device::NodeRef node_at(Call& call, cudaGraphExec_t executable, cudaGraphNode_t original) {
  return call.runtime.executables.at(executable)->clone_of(*node_at(call, original));
}

void change(Call& call, const device::NodeRef& node, device::Command command) {
  require(command.index() == node->command.index());
  if (auto* launch = std::get_if<device::KernelLaunch>(&command)) {
    const auto& before = std::get<device::KernelLaunch>(node->command);  // whose attributes stay
    launch->shape.cluster = before.shape.cluster;
    launch->shape.cooperative = before.shape.cooperative;
    launch->priority = before.priority;
    launch->carveout = before.carveout;
  }
  device::validate(call.context, node->device, command);
  node->set(std::move(command));
}

template <class Kind>
Kind& command_of(Call& call, cudaGraphNode_t node) {
  return required(std::get_if<Kind>(&node_at(call, node)->command));
}

device::EventRecord record_of(Call& call, cudaEvent_t event) { return {call.runtime.events.at(event), true}; }
device::EventWait wait_for(Call& call, cudaEvent_t event) { return {call.runtime.events.at(event), true}; }

}  // namespace

// Each kind of node has the same three entry points: to add one, to change it, and to change an executable's copy.
#define LIST(...) __VA_ARGS__
#define NODE_ENTRY_POINTS(add_name, set_name, exec_set_name, parameters, command)                            \
  cudaError_t add_name(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, \
                       LIST parameters) {                                                                    \
    return runtime_call([&](Call& call) { add(call, {node, graph, after, count}, command); });               \
  }                                                                                                          \
  cudaError_t set_name(cudaGraphNode_t node, LIST parameters) {                                              \
    return runtime_call([&](Call& call) { change(call, node_at(call, node), command); });                    \
  }                                                                                                          \
  cudaError_t exec_set_name(cudaGraphExec_t executable, cudaGraphNode_t node, LIST parameters) {             \
    return runtime_call([&](Call& call) { change(call, node_at(call, executable, node), command); });        \
  }

extern "C" {

// clang-format off
NODE_ENTRY_POINTS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
                  (const cudaKernelNodeParams* kernel), to_command(call, required(kernel)))
NODE_ENTRY_POINTS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
                  (const cudaMemcpy3DParms* copy), to_command(call, required(copy)))
NODE_ENTRY_POINTS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
                  (void* to, const void* from, size_t bytes, cudaMemcpyKind kind), linear_copy(to, from, bytes, kind))
NODE_ENTRY_POINTS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
                  cudaGraphExecMemcpyNodeSetParamsToSymbol,
                  (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
                  copy_to_symbol(call, symbol, from, bytes, offset, kind))
NODE_ENTRY_POINTS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
                  cudaGraphExecMemcpyNodeSetParamsFromSymbol,
                  (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
                  copy_from_symbol(call, to, symbol, bytes, offset, kind))
NODE_ENTRY_POINTS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
                  (const cudaMemsetParams* fill), to_command(call, required(fill)))
NODE_ENTRY_POINTS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
                  (const cudaHostNodeParams* host), to_command(call, required(host)))
NODE_ENTRY_POINTS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
                  (cudaEvent_t event), record_of(call, event))
NODE_ENTRY_POINTS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
                  (cudaEvent_t event), wait_for(call, event))
// clang-format on

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* /*data*/, size_t count, cudaGraphNodeParams* any) {
  return runtime_call([&](Call& call) { add(call, {node, graph, after, count}, to_command(call, required(any))); });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* any) {
  return runtime_call([&](Call& call) { change(call, node_at(call, node), to_command(call, required(any))); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraphNodeParams* any) {
  return runtime_call(
      [&](Call& call) { change(call, node_at(call, executable, node), to_command(call, required(any))); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return runtime_call([&](Call& call) { add(call, {node, graph, after, count}, device::Nothing{}); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return runtime_call(
      [&](Call& call) { add(call, {node, graph, after, count}, device::GraphLaunch{call.runtime.graphs.at(child)}); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child) {
  return runtime_call([&](Call& call) {
    change(call, node_at(call, executable, node), device::GraphLaunch{call.runtime.graphs.at(child)});
  });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* allocation) {
  return runtime_call(
      [&](Call& call) { add(call, {node, graph, after, count}, to_command(call, required(allocation))); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return runtime_call(
      [&](Call& call) { add(call, {node, graph, after, count}, device::Release{to_address(pointer)}); });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return runtime_call([&](Call& call) { apply(command_of<device::KernelLaunch>(call, node), id, required(value)); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return runtime_call([&](Call& call) { node_at(call, executable, node)->enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return runtime_call([&](Call& call) { required(enabled) = node_at(call, executable, node)->enabled ? 1 : 0; });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return runtime_call([&](Call& call) { required(type) = type_of(node_at(call, node)->command); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* kernel) {
  return runtime_call([&](Call& call) {
    required(kernel) =
        to_parameters(command_of<device::KernelLaunch>(call, node), node_at(call, node)->argument_pointers);
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy) {
  return runtime_call([&](Call& call) { required(copy) = to_parameters(command_of<device::Copy>(call, node)); });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* fill) {
  return runtime_call([&](Call& call) { required(fill) = to_parameters(command_of<device::Fill>(call, node)); });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* host) {
  return runtime_call([&](Call& call) {
    const auto& command = command_of<device::HostFunction>(call, node);
    required(host) = {command.function, command.data};
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return runtime_call([&](Call& call) {
    required(child) = call.runtime.graphs.handle_of(command_of<device::GraphLaunch>(call, node).graph);
  });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return runtime_call([&](Call& call) {
    required(event) = call.runtime.events.handle_of(command_of<device::EventRecord>(call, node).event);
  });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return runtime_call([&](Call& call) {
    required(event) = call.runtime.events.handle_of(command_of<device::EventWait>(call, node).event);
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return runtime_call([&](Call& call) {
    required(static_cast<void**>(pointer)) = to_pointer(command_of<device::Release>(call, node).address);
  });
}

}  // extern "C"
}  // namespace gridlock::api
