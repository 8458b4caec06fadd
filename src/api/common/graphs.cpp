#include "api/common/graphs.h"

#include "device/module.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

device::TenantId tenant_for(Call& call, const device::Command& command, CUcontext owner) {
  const auto* launch = std::get_if<device::KernelLaunch>(&command);
  if (launch != nullptr && launch->kernel->module().owner) return *launch->kernel->module().owner;
  return owner != nullptr ? call.runtime.contexts.at(owner)->tenant : call.tenant();
}

}  // namespace

std::vector<device::Node*> nodes_at(Call& call, const cudaGraphNode_t* handles, size_t count) {
  require(handles != nullptr || count == 0);
  std::vector<device::Node*> nodes;
  for (cudaGraphNode_t handle : std::span(handles, count)) nodes.push_back(call.runtime.nodes.at(handle).get());
  return nodes;
}

cudaGraphNode_t handle_of(Call& call, device::Node& node) {
  return call.runtime.nodes.handle_of(node.shared_from_this());
}

void instantiate(Call& call, cudaGraphExec_t* handle, cudaGraph_t graph, unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0)
    throw Unsupported("graphs that a kernel launches are not implemented");
  const device::GraphRef executable = call.runtime.graphs.at(graph)->clone();
  static_cast<void>(executable->in_order());
  executable->flags = flags;
  cudaGraphExec_t& result = required(handle);
  result = call.runtime.executables.add(executable);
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
  device::validate(call.context, node->tenant, command);
  node->set(std::move(command));
}

void add(Call& call, Slot slot, device::Command command, CUcontext owner) {
  const device::TenantId tenant = tenant_for(call, command, owner);
  device::validate(call.context, tenant, command);
  cudaGraphNode_t& result = required(slot.handle);
  const device::GraphRef graph = call.runtime.graphs.at(slot.graph);
  result = handle_of(call, *graph->add(std::move(command), tenant, nodes_at(call, slot.after, slot.after_count)));
}

}  // namespace gridlock::api
