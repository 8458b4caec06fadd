// Contexts that have only some of the SMs.
#include <algorithm>
#include <cstring>
#include <span>

#include "api/driver/contexts.h"
#include "gpu/catalogue.h"
#include "gpu/partitions.h"

namespace gridlock::api {
namespace {

// What a CUdevResource holds in the bytes that are the driver's own.
struct Origin {
  unsigned device = 0;
  bool is_split = false;
};

Origin origin_of(const CUdevResource& resource) {
  require(resource.type == CU_DEV_RESOURCE_TYPE_SM, Refusal::kInvalidResourceType);
  Origin origin;
  std::memcpy(&origin, resource._internal_padding, sizeof origin);
  return origin;
}

CUdevResource resource_of(Call& call, Origin origin, unsigned sms) {
  const gpu::PartitionRule rule = gpu::partition_rule(call.context.gpu());
  CUdevResource resource{};
  resource.type = sms > 0 ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID;
  resource.sm = {sms, rule.least, rule.unit};
  std::memcpy(resource._internal_padding, &origin, sizeof origin);
  return resource;
}

CUdevResource resource_of(Call& call, const CudaContext& context, CUdevResourceType type) {
  require(type == CU_DEV_RESOURCE_TYPE_SM, Refusal::kInvalidResourceType);
  return resource_of(call, {context.device}, context.gpu(call.context).sms);
}

// Both kinds of handle are the same number.
ContextRef green_at(Call& call, CUgreenCtx handle) {
  require(handle != nullptr);
  ContextRef context = call.runtime.contexts.at(reinterpret_cast<CUcontext>(handle));
  require(context->kind == CudaContext::Kind::kGreen, Refusal::kNoContext);
  return context;
}

CUgreenCtx green_handle(const CudaContext& context) {
  return context.partition ? reinterpret_cast<CUgreenCtx>(context.handle) : nullptr;
}

}  // namespace

extern "C" {

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* resource, CUdevResourceType type) {
  return driver_call([&](Call& call) {
    required(resource) = resource_of(call, *call.runtime.contexts.primary(call.device(device)), type);
  });
}

CUresult cuCtxGetDevResource(CUcontext context, CUdevResource* resource, CUdevResourceType type) {
  return driver_call([&](Call& call) { required(resource) = resource_of(call, *context_at(call, context), type); });
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx context, CUdevResource* resource, CUdevResourceType type) {
  return driver_call([&](Call& call) { required(resource) = resource_of(call, *green_at(call, context), type); });
}

CUresult cuDevSmResourceSplitByCount(CUdevResource* groups, unsigned* count, const CUdevResource* whole,
                                     CUdevResource* rest, unsigned flags, unsigned least) {
  return driver_call([&](Call& call) {
    const Origin origin = origin_of(required(whole));
    const unsigned sms = whole->sm.smCount;
    require(!origin.is_split && least <= sms, Refusal::kInvalidResourceConfiguration);
    const gpu::Split split = gpu::split_sms(gpu::with_sms(call.context.gpu(), sms), least,
                                            (flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING) == 0);
    required(count) = groups != nullptr ? std::min(required(count), split.groups) : split.groups;
    if (groups == nullptr) return;
    require(*count > 0);
    std::fill_n(groups, *count, resource_of(call, {origin.device, true}, split.sms));
    store_if_wanted(rest, resource_of(call, {origin.device, true}, sms - *count * split.sms));
  });
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* description, CUdevResource* resources, unsigned count) {
  return driver_call([&](Call& call) {
    require(resources != nullptr && count > 0);
    unsigned sms = 0;
    for (const CUdevResource& resource : std::span(resources, count)) {
      require(origin_of(resource).device == origin_of(*resources).device, Refusal::kInvalidResourceConfiguration);
      sms += resource.sm.smCount;
    }
    require(sms > 0 && sms <= call.context.gpu().sms, Refusal::kInvalidResourceConfiguration);
    required(description) =
        call.runtime.partitions.add(std::make_shared<gpu::Gpu>(gpu::with_sms(call.context.gpu(), sms)));
  });
}

CUresult cuGreenCtxCreate(CUgreenCtx* handle, CUdevResourceDesc description, CUdevice device, unsigned flags) {
  return driver_call([&](Call& call) {
    require(handle != nullptr && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    const auto partition = std::make_shared<gpu::Gpu>(*call.runtime.partitions.at(description));
    *handle = green_handle(*call.runtime.contexts.create_green(call.device(device), partition));
  });
}

CUresult cuGreenCtxDestroy(CUgreenCtx handle) {
  return fault_proof_driver_call([&](Call& call) {
    const ContextRef context = green_at(call, handle);
    forget_context(call, context->handle);
    release_primary(call, context->device);
  });
}

CUresult cuCtxFromGreenCtx(CUcontext* context, CUgreenCtx green) {
  return driver_call([&](Call& call) { required(context) = green_at(call, green)->handle; });
}

CUresult cuGreenCtxGetId(CUgreenCtx green, unsigned long long* id) {
  return driver_call(
      [&](Call& call) { required(id) = green_at(call, green != nullptr ? green : green_handle(*call.current()))->id; });
}

CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx green, unsigned flags, int priority) {
  return driver_call([&](Call& call) {
    require(stream != nullptr && flags == CU_STREAM_NON_BLOCKING);
    *stream = call.runtime.streams.add(
        call.create_stream(*green_at(call, green), device::Stream::Kind::kNonBlocking, priority));
  });
}

CUresult cuGreenCtxRecordEvent(CUgreenCtx green, CUevent event) {
  return driver_call([&](Call& call) { record_in(call, *green_at(call, green), event); });
}

CUresult cuGreenCtxWaitEvent(CUgreenCtx green, CUevent event) {
  return driver_call([&](Call& call) { wait_in(call, *green_at(call, green), event); });
}

CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  return driver_call(
      [&](Call& call) { required(green) = green_handle(*call.runtime.contexts.of(*call.stream(stream))); });
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext* context, CUgreenCtx* green) {
  return driver_call([&](Call& call) {
    const device::StreamRef stream = call.stream(handle);
    store_if_wanted(context, call.runtime.contexts.of(stream->tenant)->handle);
    store_if_wanted(green, green_handle(*call.runtime.contexts.of(*stream)));
  });
}

}  // extern "C"
}  // namespace gridlock::api
