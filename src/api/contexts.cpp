#include "api/contexts.h"

#include <utility>

namespace gridlock::api {

using Kind = CudaContext::Kind;

Contexts::Contexts(device::Context& core) : core_(core) {
  for (unsigned device = 0; device < core.options().devices; ++device) {
    primaries_.emplace_back(add_context(Kind::kPrimary, device, core.tenant(device).legacy_stream))->active = false;
  }
}

ContextRef Contexts::add_context(Kind kind, device::TenantId tenant, device::StreamRef legacy_stream) {
  const auto context = std::make_shared<CudaContext>(kind, core_.device_of(tenant), tenant, legacy_stream->partition);
  context->legacy_stream = std::move(legacy_stream);
  context->id = ++created_;
  context->handle = add(context);
  return context;
}

ContextRef Contexts::of(const device::Stream& stream) const {
  return find([&](const CudaContext& context) {
    return context.tenant == stream.tenant && context.partition == stream.partition;
  });
}

ContextRef Contexts::of(device::TenantId tenant) const {
  return find([&](const CudaContext& context) { return context.tenant == tenant && context.kind != Kind::kGreen; });
}

void Contexts::activate(CudaContext& primary) {
  if (!primary.active) core_.forget_fault(primary.tenant);
  primary.active = true;
}

void Contexts::retain(CudaContext& primary) {
  const std::lock_guard guard(retains_mutex_);
  ++primary.retains;
  activate(primary);
}

void Contexts::retain_for_runtime(CudaContext& primary) {
  const std::lock_guard guard(retains_mutex_);
  if (!std::exchange(primary.is_retained_by_runtime, true)) ++primary.retains;
  activate(primary);
}

bool Contexts::release(CudaContext& primary) {
  const std::lock_guard guard(retains_mutex_);
  device::require(primary.retains > 0, device::Refusal::kNoContext);
  if (--primary.retains > 0) return false;
  primary.is_retained_by_runtime = false;
  return true;
}

ContextRef Contexts::create(unsigned device) {
  const device::TenantId tenant = core_.add_tenant(device);
  return add_context(Kind::kCreated, tenant, core_.tenant(tenant).legacy_stream);
}

ContextRef Contexts::create_green(unsigned device, engine::Partition partition) {
  retain(*primary(device));
  device::StreamRef legacy_stream = core_.create_stream(device, device::Stream::Kind::kLegacy);
  legacy_stream->partition = std::move(partition);
  return add_context(Kind::kGreen, device, std::move(legacy_stream));
}

}  // namespace gridlock::api
