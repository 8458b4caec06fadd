#include "api/call.h"
#include "device/command.h"

namespace gridlock::api {
namespace {

void create(Call& call, cudaEvent_t* handle, unsigned flags) {
  require_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  const bool timed = (flags & cudaEventDisableTiming) == 0;
  require(!timed || (flags & cudaEventInterprocess) == 0);
  cudaEvent_t& result = required(handle);
  result =
      call.runtime.events.add(std::make_shared<device::Event>(device::Event{.tenant = call.tenant(), .timed = timed}));
}

void record(Call& call, cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  require_flags(flags, cudaEventRecordExternal);
  device::submit(call.context, call.stream(stream), device::EventRecord{call.runtime.events.at(event), flags != 0});
}

}  // namespace

extern "C" {

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtime_call([&](Call& call) { create(call, event, cudaEventDefault); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call([&](Call& call) { create(call, event, flags); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call([&](Call& call) { call.runtime.events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&](Call& call) { record(call, event, stream, cudaEventRecordDefault); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return runtime_call([&](Call& call) { record(call, event, stream, flags); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return polling_call([&](Call& call) { return device::query(call.context, *call.runtime.events.at(event)); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&](Call& call) { device::synchronize(call.context, *call.runtime.events.at(event)); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call([&](Call& call) {
    required(milliseconds) =
        device::elapsed_milliseconds(call.context, *call.runtime.events.at(start), *call.runtime.events.at(end));
  });
}

}  // extern "C"
}  // namespace gridlock::api
