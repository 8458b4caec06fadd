// Adding a graph's nodes, and reading and changing them.
#include "api/common/copies.h"
#include "api/common/graphs.h"
#include "api/common/launch.h"
#include "api/common/node_parameters.h"

namespace gridlock::api {
namespace {

device::EventRecord record_of(Call& call, cudaEvent_t event) { return {call.runtime.events.at(event), true}; }
device::EventWait wait_for(Call& call, cudaEvent_t event) { return {call.runtime.events.at(event), true}; }

}  // namespace

#define NODE(...) NODE_ENTRY_POINTS(cudaError_t, runtime_call, __VA_ARGS__)

extern "C" {

// clang-format off

NODE(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
     (const cudaKernelNodeParams* kernel), to_command(call, required(kernel)))
NODE(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
     (const cudaMemcpy3DParms* copy), to_command(call, required(copy)))
NODE(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
     (void* to, const void* from, size_t bytes, cudaMemcpyKind kind), linear_copy(to, from, bytes, kind))
NODE(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
     cudaGraphExecMemcpyNodeSetParamsToSymbol,
     (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
     copy_to_symbol(call, symbol, from, bytes, offset, kind))
NODE(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
     cudaGraphExecMemcpyNodeSetParamsFromSymbol,
     (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
     copy_from_symbol(call, to, symbol, bytes, offset, kind))
NODE(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
     (const cudaMemsetParams* fill), to_command(call, required(fill)))
NODE(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
     (const cudaHostNodeParams* host), to_command(call, required(host)))
NODE(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
     (cudaEvent_t event), record_of(call, event))
NODE(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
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
