#include "api/common/devices.h"

#include <fmt/format.h>

#include "device/capture.h"
#include "gpu/attributes.h"
#include "gpu/identity.h"

namespace gridlock::api {
namespace {

constexpr auto kUnifiedFunctionPointers = CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS;

}  // namespace

int attribute_of(const gpu::Gpu& gpu, unsigned device, int number) {
  const std::optional<int> value = gpu::attribute(gpu, number);
  require(value.has_value());
  return number == cudaDevAttrPciBusId ? *value + static_cast<int>(device) : *value;
}

void copy_text(std::string_view text, std::span<char> into) { into[text.copy(into.data(), into.size() - 1)] = '\0'; }

cudaDeviceProp properties_of(const gpu::Gpu& gpu, unsigned device) {
  cudaDeviceProp properties{};
  copy_text(gpu::device_name(gpu), properties.name);
  copy_text(gpu::uuid(device), properties.uuid.bytes);
  properties.totalGlobalMem = gpu.memory_bytes;
  properties.unifiedFunctionPointers = attribute_of(gpu, device, kUnifiedFunctionPointers);
#define PROPERTY(field, attribute) properties.field = attribute_of(gpu, device, cudaDevAttr##attribute);
#include "api/common/properties.inc"
#undef PROPERTY
  return properties;
}

bool can_reach(Call& call, int from, int owner) {
  return call.device(from) != call.device(owner) &&
         *gpu::attribute(call.context.gpu(), cudaDevAttrUnifiedAddressing) != 0;
}

void enable_peer_access(Call& call, int peer, unsigned flags) {
  require_flags(flags, 0);
  require(can_reach(call, call.device(), peer), Refusal::kInvalidDevice);
  require(call.context.memory().set_peer_access(call.device(), peer, true), Refusal::kPeerAlreadyEnabled);
}

void disable_peer_access(Call& call, int peer) {
  require(call.context.memory().set_peer_access(call.device(), call.device(peer), false), Refusal::kPeerNotEnabled);
}

unsigned flags_of(Call& call, device::TenantId tenant) {
  return with_state(call, tenant, [](const device::Tenant::State& state) { return state.flags; });
}

void set_flags(Call& call, device::TenantId tenant, unsigned flags) {
  require_flags(flags, cudaDeviceMask);
  with_state(call, tenant, [&](device::Tenant::State& state) { state.flags = flags; });
}

// A primary context's work includes that of its green ones.
device::Marks work_in(Call& call, const CudaContext& context) {
  device::Marks marks = call.context.queues().work_on(context.tenant);
  if (context.partition) {
    std::erase_if(marks, [&](const device::Mark& mark) { return mark.stream->partition != context.partition; });
  }
  return marks;
}

void synchronize(Call& call, const CudaContext& context) {
  if (!context.partition) return call.context.synchronize(context.tenant);
  call.context.captures().forbid_on(context.tenant);
  engine::Lock lock = call.context.lock();
  call.context.wait(lock, context.tenant,
                    {.reason = device::BlockedCall::Reason::kStream, .waits_for = work_in(call, context)});
}

}  // namespace gridlock::api
