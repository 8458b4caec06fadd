// The nodes that the driver describes in other words than the runtime, and earlier ways to instantiate a graph.
#include "api/common/graphs.h"

#include "api/common/node_parameters.h"
#include "api/driver/copies.h"
#include "api/driver/memory_operations.h"

namespace gridlock::api {
namespace {

// A kernel node as its first version describes it, which the later ones begin with.
template <class Parameters>
device::Command kernel_command(Call& call, const Parameters& kernel) {
  void* function = kernel.func;
  if constexpr (requires { kernel.kern; }) {
    if (function == nullptr && kernel.ctx != nullptr && kernel.ctx != call.current()->handle)
      throw Unsupported("a kernel node for a context that is not current is not implemented");
    if (function == nullptr) function = kernel.kern;
  }
  return to_command(call, cudaKernelNodeParams{function,
                                               {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
                                               {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
                                               kernel.sharedMemBytes,
                                               kernel.kernelParams,
                                               kernel.extra});
}

template <class Parameters>
Parameters kernel_parameters(Call& call, CUgraphNode node) {
  const cudaKernelNodeParams kernel =
      to_parameters(command_of<device::KernelLaunch>(call, node), node_at(call, node)->argument_pointers);
  return {static_cast<CUfunction>(kernel.func),
          kernel.gridDim.x,
          kernel.gridDim.y,
          kernel.gridDim.z,
          kernel.blockDim.x,
          kernel.blockDim.y,
          kernel.blockDim.z,
          kernel.sharedMemBytes,
          kernel.kernelParams};
}

device::Command fill_command(Call& call, const CUDA_MEMSET_NODE_PARAMS& fill) {
  return to_command(
      call, cudaMemsetParams{to_pointer(fill.dst), fill.pitch, fill.value, fill.elementSize, fill.width, fill.height});
}

device::Command any_command(Call& call, CUgraphNodeParams& any) {
  if (any.type == CU_GRAPH_NODE_TYPE_KERNEL) return kernel_command(call, any.kernel);
  if (any.type == CU_GRAPH_NODE_TYPE_MEMCPY) return to_copy(any.memcpy.copyParams);
  if (any.type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) return to_operations(any.memOp.paramArray, any.memOp.count);
  // The other kinds are laid out as the runtime's are.
  static_assert(sizeof(CUgraphNodeParams) == sizeof(cudaGraphNodeParams));
  return to_command(call, reinterpret_cast<cudaGraphNodeParams&>(any));
}

CUcontext owner_in(const CUgraphNodeParams& any) {
  switch (any.type) {
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return any.memcpy.copyCtx;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return any.memset.ctx;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return any.memOp.ctx;
    default:
      return nullptr;
  }
}

void add_any(Call& call, Slot slot, CUgraphNodeParams& any) { add(call, slot, any_command(call, any), owner_in(any)); }

device::Command batch_command(const CUDA_BATCH_MEM_OP_NODE_PARAMS& batch) {
  return to_operations(batch.paramArray, batch.count);
}

}  // namespace

extern "C" {

#define KERNEL_NODE_ENTRY_POINTS(version, Parameters)                                                          \
  NODE_ENTRY_POINTS(CUresult, driver_call, cuGraphAddKernelNode##version, cuGraphKernelNodeSetParams##version, \
                    cuGraphExecKernelNodeSetParams##version, (const Parameters* kernel),                       \
                    kernel_command(call, required(kernel)))                                                    \
  CUresult cuGraphKernelNodeGetParams##version(CUgraphNode node, std::add_pointer_t<Parameters> kernel) {      \
    return driver_call([&](Call& call) { required(kernel) = kernel_parameters<Parameters>(call, node); });     \
  }

// clang-format off
KERNEL_NODE_ENTRY_POINTS(, CUDA_KERNEL_NODE_PARAMS_v1)
KERNEL_NODE_ENTRY_POINTS(_v2, CUDA_KERNEL_NODE_PARAMS_v2)
NODE_ENTRY_POINTS(CUresult, driver_call, cuGraphAddBatchMemOpNode, cuGraphBatchMemOpNodeSetParams,
                  cuGraphExecBatchMemOpNodeSetParams, (const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch),
                  batch_command(required(batch)))
// clang-format on

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext owner) {
  return driver_call([&](Call& call) { add(call, {node, graph, after, count}, to_copy(required(copy)), owner); });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  return driver_call([&](Call& call) { change(call, node_at(call, node), to_copy(required(copy))); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* copy,
                                        CUcontext /*owner*/) {
  return driver_call([&](Call& call) { change(call, node_at(call, executable, node), to_copy(required(copy))); });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return driver_call([&](Call& call) { required(copy) = to_box(command_of<device::Copy>(call, node)); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext owner) {
  return driver_call(
      [&](Call& call) { add(call, {node, graph, after, count}, fill_command(call, required(fill)), owner); });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill,
                                        CUcontext /*owner*/) {
  return driver_call(
      [&](Call& call) { change(call, node_at(call, executable, node), fill_command(call, required(fill))); });
}

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                        CUgraphNodeParams* any) {
  return driver_call([&](Call& call) { add_any(call, {node, graph, after, count}, required(any)); });
}

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* /*data*/,
                           size_t count, CUgraphNodeParams* any) {
  return driver_call([&](Call& call) { add_any(call, {node, graph, after, count}, required(any)); });
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* any) {
  return driver_call([&](Call& call) { change(call, node_at(call, node), any_command(call, required(any))); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* any) {
  return driver_call(
      [&](Call& call) { change(call, node_at(call, executable, node), any_command(call, required(any))); });
}

CUresult cuGraphInstantiate_v2(CUgraphExec* executable, CUgraph graph, CUgraphNode* blamed, char* log,
                               size_t log_bytes) {
  return driver_call([&](Call& call) {
    store_if_wanted(blamed, nullptr);
    if (log_bytes > 0) store_if_wanted(log, '\0');
    instantiate(call, executable, graph, 0);
  });
}

}  // extern "C"
}  // namespace gridlock::api
