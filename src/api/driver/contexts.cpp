// Primary and created contexts, and each thread's stack of them.
#include "api/driver/contexts.h"

#include "api/common/devices.h"
#include "device/capture.h"
#include "device/event.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using Kind = CudaContext::Kind;

const ContextRef& primary_of(Call& call, CUdevice device) { return call.runtime.contexts.primary(call.device(device)); }

void reset(Call& call, CudaContext& context) {
  call.runtime.reset(context.tenant);
  context.active = false;
}

void create(Call& call, CUcontext* handle, unsigned flags, CUdevice device, int affinities) {
  require(handle != nullptr);
  require_flags(flags, CU_CTX_FLAGS_MASK);
  require(affinities == 0, Refusal::kNoExecutionAffinity);
  const ContextRef context = call.runtime.contexts.create(call.device(device));
  set_flags(call, context->tenant, flags);
  call.thread.contexts.push_back(context);
  *handle = context->handle;
}

CUcontext current_handle(const Call& call) {
  return call.thread.contexts.empty() ? nullptr : call.thread.contexts.back()->handle;
}

}  // namespace

ContextRef context_at(Call& call, CUcontext handle) {
  ContextRef context = handle != nullptr ? call.runtime.contexts.at(handle) : call.current();
  require(context->active, Refusal::kContextDestroyed);
  return context;
}

void release_primary(Call& call, unsigned device) {
  CudaContext& primary = *call.runtime.contexts.primary(device);
  if (call.runtime.contexts.release(primary)) reset(call, primary);
}

void forget_context(Call& call, CUcontext handle) {
  call.runtime.contexts.remove(handle)->active = false;
  if (current_handle(call) == handle) call.thread.contexts.pop_back();
}

void record_in(Call& call, const CudaContext& context, CUevent event) {
  call.context.captures().forbid_on(context.tenant);
  const device::StreamRef aside = call.create_stream(context, device::Stream::Kind::kNonBlocking);
  engine::Lock lock = call.context.lock();
  std::vector<device::Dependency> earlier;
  for (device::Mark& mark : work_in(call, context)) earlier.push_back({std::move(mark), device::Hold::kEvent});
  call.context.queues().enqueue(aside, device::Marker{}, std::move(earlier));
  lock.unlock();
  device::record(call.context, aside, *call.runtime.events.at(event));
}

void wait_in(Call& call, const CudaContext& context, CUevent event) {
  const device::EventRef awaited = call.runtime.events.at(event);
  call.context.captures().forbid_on(context.tenant);
  call.context.captures().forbid(*awaited);
  const engine::Lock lock = call.context.lock();
  call.context.queues().add_gate(context.tenant, {context.partition, awaited->mark});
}

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) {
    required(handle) = primary_of(call, device)->handle;
    call.runtime.contexts.retain(*primary_of(call, device));
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return fault_proof_driver_call([&](Call& call) { release_primary(call, call.device(device)); });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return fault_proof_driver_call([&](Call& call) { reset(call, *primary_of(call, device)); });
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return fault_proof_driver_call([&](Call& call) { set_flags(call, primary_of(call, device)->tenant, flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return fault_proof_driver_call([&](Call& call) {
    required(flags) = flags_of(call, primary_of(call, device)->tenant);
    required(active) = primary_of(call, device)->active ? 1 : 0;
  });
}

CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) { create(call, handle, flags, device, 0); });
}

CUresult cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam* /*affinities*/, int count, unsigned flags,
                        CUdevice device) {
  return fault_proof_driver_call([&](Call& call) { create(call, handle, flags, device, count); });
}

CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags, CUdevice device) {
  return fault_proof_driver_call([&](Call& call) {
    const CUctxCreateParams given = parameters != nullptr ? *parameters : CUctxCreateParams{};
    if (given.cigParams != nullptr) throw Unsupported("contexts shared with graphics are not implemented");
    create(call, handle, flags, device, given.execAffinityParams != nullptr ? given.numExecAffinityParams : 0);
  });
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  return fault_proof_driver_call([&](Call& call) {
    require(handle != nullptr);
    const ContextRef context = call.runtime.contexts.at(handle);
    require(context->kind == Kind::kCreated, Refusal::kNoContext);
    for (const device::TenantId other : call.context.tenants_on(context->device)) {
      if (other != context->tenant) call.context.wait_for_kernels(other, device::BlockedCall::Reason::kImplicit);
    }
    forget_context(call, handle);
    reset(call, *context);
    call.context.remove_tenant(context->tenant);
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return fault_proof_driver_call([&](Call& call) {
    require(handle != nullptr);
    call.thread.contexts.push_back(call.runtime.contexts.at(handle));
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext* handle) {
  return fault_proof_driver_call([&](Call& call) {
    store_if_wanted(handle, current_handle(call));
    require(!call.thread.contexts.empty(), Refusal::kNoContext);
    call.thread.contexts.pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return fault_proof_driver_call([&](Call& call) {
    if (handle != nullptr) return call.thread.make_current(call.runtime.contexts.at(handle));
    if (!call.thread.contexts.empty()) call.thread.contexts.pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return fault_proof_driver_call([&](Call& call) { required(handle) = current_handle(call); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  return fault_proof_driver_call([&](Call& call) { required(device) = context_at(call, handle)->device; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return driver_call([&](Call& call) {
    const bool maps_host = call.current()->kind != Kind::kCreated;
    required(flags) = flags_of(call, call.tenant()) | (maps_host ? CU_CTX_MAP_HOST : 0);
  });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return fault_proof_driver_call([&](Call& call) { required(id) = context_at(call, handle)->id; });
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return fault_proof_driver_call([&](Call& call) {
    constexpr unsigned kWith64BitSizes = 3020;
    context_at(call, handle);
    required(version) = kWith64BitSizes;
  });
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return fault_proof_driver_call([&](Call& call) { synchronize(call, *context_at(call, handle)); });
}

CUresult cuCtxRecordEvent(CUcontext handle, CUevent event) {
  return driver_call([&](Call& call) { record_in(call, *context_at(call, handle), event); });
}

CUresult cuCtxWaitEvent(CUcontext handle, CUevent event) {
  return driver_call([&](Call& call) { wait_in(call, *context_at(call, handle), event); });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return driver_call([&](Call& call) { enable_peer_access(call, call.runtime.contexts.at(peer)->device, flags); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return driver_call([&](Call& call) { disable_peer_access(call, call.runtime.contexts.at(peer)->device); });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* handle) {
  return driver_call([&](Call& call) { required(handle) = call.runtime.contexts.of(*call.stream(stream))->handle; });
}

}  // extern "C"
}  // namespace gridlock::api
