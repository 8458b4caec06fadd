#include "api/common/node_parameters.h"

#include <span>

#include "api/common/copies.h"
#include "api/common/launch.h"
#include "api/common/registry.h"

namespace gridlock::api {
namespace {

dim3 to_cuda(Dim3 size) { return {size.x, size.y, size.z}; }

cudaPitchedPtr to_cuda(const device::Place& place, device::Extent extent) {
  const size_t rows =
      place.slice_pitch > 0 && place.row_pitch > 0 ? place.slice_pitch / place.row_pitch : extent.height;
  return {to_pointer(place.address), place.row_pitch, extent.width, rows};
}

}  // namespace

device::Command to_command(Call& call, const cudaKernelNodeParams& kernel) {
  device::KernelLaunch launch = to_launch(call, {kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes}, kernel.func);
  launch.parameters = parameters_of(*launch.kernel, kernel.kernelParams, kernel.extra);
  return launch;
}

device::Command to_command(Call& /*call*/, const cudaMemcpy3DParms& copy) { return box_copy(copy); }

device::Command to_command(Call& /*call*/, const cudaMemsetParams& fill) {
  return device::Fill{
      {to_address(fill.dst), fill.pitch}, {fill.width * fill.elementSize, fill.height}, fill.value, fill.elementSize};
}

device::Command to_command(Call& /*call*/, const cudaHostNodeParams& host) {
  return device::HostFunction{host.fn, host.userData};
}

device::Command to_command(Call& call, cudaMemAllocNodeParams& allocation) {
  require(allocation.bytesize > 0 && allocation.poolProps.location.type == cudaMemLocationTypeDevice);
  std::set<unsigned> peers;
  for (const cudaMemAccessDesc& grant : std::span(allocation.accessDescs, allocation.accessDescCount)) {
    peers.insert(call.device(grant.location.id));
  }
  const auto memory = std::make_shared<device::GraphMemory>(call.context, call.device(allocation.poolProps.location.id),
                                                            allocation.bytesize, peers);
  allocation.dptr = to_pointer(memory->range.address);
  return device::GraphAllocation{memory};
}

device::Command to_command(Call& call, cudaGraphNodeParams& any) {
  switch (any.type) {
    case cudaGraphNodeTypeKernel:
      return to_command(call,
                        cudaKernelNodeParams{any.kernel.func, any.kernel.gridDim, any.kernel.blockDim,
                                             any.kernel.sharedMemBytes, any.kernel.kernelParams, any.kernel.extra});
    case cudaGraphNodeTypeMemcpy:
      return to_command(call, any.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return to_command(call, cudaMemsetParams{any.memset.dst, any.memset.pitch, any.memset.value,
                                               any.memset.elementSize, any.memset.width, any.memset.height});
    case cudaGraphNodeTypeHost:
      return device::HostFunction{any.host.fn, any.host.userData};
    case cudaGraphNodeTypeGraph:
      return device::GraphLaunch{call.runtime.graphs.at(any.graph.graph)};
    case cudaGraphNodeTypeEmpty:
      return device::Nothing{};
    case cudaGraphNodeTypeWaitEvent:
      return device::EventWait{call.runtime.events.at(any.eventWait.event), true};
    case cudaGraphNodeTypeEventRecord:
      return device::EventRecord{call.runtime.events.at(any.eventRecord.event), true};
    case cudaGraphNodeTypeMemAlloc: {
      cudaMemAllocNodeParams allocation{any.alloc.poolProps, any.alloc.accessDescs, any.alloc.accessDescCount,
                                        any.alloc.bytesize};
      device::Command command = to_command(call, allocation);
      any.alloc.dptr = allocation.dptr;
      return command;
    }
    case cudaGraphNodeTypeMemFree:
      return device::Release{to_address(any.free.dptr)};
    case cudaGraphNodeTypeConditional:
      throw Unsupported("conditional graph nodes are not implemented");
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait:
      throw Unsupported("external semaphores are not implemented");
    default:
      throw device::Refused(Refusal::kInvalidValue);
  }
}

cudaGraphNodeType type_of(const device::Command& command) {
  // In the order of Command's alternatives.
  constexpr cudaGraphNodeType kTypes[] = {
      cudaGraphNodeTypeEmpty,     cudaGraphNodeTypeKernel,
      cudaGraphNodeTypeMemcpy,    cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,      cudaGraphNodeTypeEventRecord,
      cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeGraph,
      cudaGraphNodeTypeMemAlloc,  cudaGraphNodeTypeMemFree,
      cudaGraphNodeTypeKernel,    static_cast<cudaGraphNodeType>(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)};
  static_assert(std::size(kTypes) == std::variant_size_v<device::Command>);
  return kTypes[command.index()];
}

cudaKernelNodeParams to_parameters(device::KernelLaunch& launch, std::vector<void*>& pointers) {
  pointers.clear();
  for (const ptx::Variable& parameter : launch.kernel->function().parameters) {
    pointers.push_back(launch.parameters.data() + parameter.offset);
  }
  return {const_cast<void*>(host_function_of(*launch.kernel)), to_cuda(launch.shape.grid), to_cuda(launch.shape.block),
          static_cast<unsigned>(launch.dynamic_shared), pointers.data()};
}

cudaMemcpy3DParms to_parameters(const device::Copy& copy) {
  const cudaMemcpyKind to_device = copy.from.on_device ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice;
  const cudaMemcpyKind to_elsewhere = copy.from.on_device ? cudaMemcpyDeviceToHost : cudaMemcpyDefault;
  return {.srcPtr = to_cuda(copy.from, copy.extent),
          .dstPtr = to_cuda(copy.to, copy.extent),
          .extent = {copy.extent.width, copy.extent.height, copy.extent.depth},
          .kind = copy.to.on_device ? to_device : to_elsewhere};
}

cudaMemsetParams to_parameters(const device::Fill& fill) {
  return {to_pointer(fill.to.address),          fill.to.row_pitch, fill.value, fill.value_bytes,
          fill.extent.width / fill.value_bytes, fill.extent.height};
}

}  // namespace gridlock::api
