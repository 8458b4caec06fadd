#include "api/call.h"
#include "api/errors.h"
#include "device/command.h"

namespace gridlock::api {
namespace {

using Kind = device::Stream::Kind;

void create(Call& call, cudaStream_t* handle, unsigned flags, int priority) {
  require_flags(flags, cudaStreamNonBlocking);
  const Kind kind = flags == cudaStreamNonBlocking ? Kind::kNonBlocking : Kind::kBlocking;
  cudaStream_t& result = required(handle);
  result = call.runtime.streams.add(call.create_stream(*call.current(), kind, priority));
}

void check_stream_attribute(cudaStreamAttrID id) {
  require(id == cudaLaunchAttributeAccessPolicyWindow || id == cudaLaunchAttributeSynchronizationPolicy ||
          id == cudaLaunchAttributeMemSyncDomainMap || id == cudaLaunchAttributeMemSyncDomain ||
          id == cudaLaunchAttributePriority || id == cudaLaunchAttributeNvlinkUtilCentricScheduling);
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return runtime_call([&](Call& call) { create(call, stream, cudaStreamDefault, 0); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return runtime_call([&](Call& call) { create(call, stream, flags, 0); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return runtime_call([&](Call& call) { create(call, stream, flags, priority); });
}

// Its work goes on.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call([&](Call& call) { call.runtime.streams.remove(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&](Call& call) { call.context.synchronize(call.stream(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return polling_call([&](Call& call) { return call.context.query(call.stream(stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(flags, cudaEventWaitExternal);
    device::submit(call.context, call.stream(stream), device::EventWait{call.runtime.events.at(event), flags != 0});
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return runtime_call([&](Call& call) {
    require(function != nullptr);
    device::submit(call.context, call.stream(stream), device::HostFunction{function, data});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned flags) {
  return runtime_call([&](Call& call) {
    require(function != nullptr && flags == 0);
    device::add_callback(call.context, call.stream(stream), {[=](std::optional<abi::Fault> fault) {
                           function(stream, fault ? to_runtime_error(*fault) : cudaSuccess, data);
                         }});
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return runtime_call([&](Call& call) { required(priority) = call.stream(stream)->priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return runtime_call([&](Call& call) {
    required(flags) = call.stream(stream)->kind == Kind::kNonBlocking ? cudaStreamNonBlocking : cudaStreamDefault;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return runtime_call([&](Call& call) { required(id) = call.stream(stream)->id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return runtime_call([&](Call& call) { required(device) = call.stream(stream)->device; });
}

// All but the priority are hints, which are only kept.
cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return runtime_call([&](Call& call) {
    check_stream_attribute(id);
    const device::StreamRef stream = call.stream(handle);
    const engine::Lock lock = call.context.lock();
    stream->hints[id] = required(value);
    if (id == cudaLaunchAttributePriority) stream->priority = call.context.nearest_priority(value->priority);
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return runtime_call([&](Call& call) {
    check_stream_attribute(id);
    const device::StreamRef stream = call.stream(handle);
    const engine::Lock lock = call.context.lock();
    const auto hint = stream->hints.find(id);
    required(value) =
        hint != stream->hints.end() ? std::any_cast<cudaStreamAttrValue>(hint->second) : cudaStreamAttrValue{};
    if (id == cudaLaunchAttributePriority) value->priority = stream->priority;
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to_handle, cudaStream_t from_handle) {
  return runtime_call([&](Call& call) {
    const device::StreamRef to = call.stream(to_handle);
    const device::StreamRef from = call.stream(from_handle);
    const engine::Lock lock = call.context.lock();
    to->hints = from->hints;
    to->priority = from->priority;
  });
}

}  // extern "C"
}  // namespace gridlock::api
