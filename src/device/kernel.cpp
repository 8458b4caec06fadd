#include "device/kernel.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "abi/device_runtime.h"
#include "device/context.h"
#include "device/module.h"

namespace gridlock::device {
namespace {

uint32_t saturate(uint64_t value) { return std::min<uint64_t>(value, std::numeric_limits<int32_t>::max()); }

}  // namespace

Kernel::Kernel(Context& context, Module& module, Definition definition)
    : context_(context), module_(module), definition_(std::move(definition)) {}

std::vector<std::byte> Kernel::pack(const void* const* arguments) const {
  require(arguments != nullptr || function().parameters.empty());
  std::vector<std::byte> bytes(function().parameter_bytes);
  for (const ptx::Variable& parameter : function().parameters) {
    require(*arguments != nullptr);
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return bytes;
}

Kernel::Attributes Kernel::load(TenantId tenant) {
  std::unique_lock guard(mutex_);
  Instance& here = tenants_[tenant];
  if (here.loaded) return here.attributes;
  guard.unlock();  // the engine's lock comes first: a kernel that launches this one may run under it
  module_.enter(tenant);
  const engine::Lock lock = context_.lock();
  guard.lock();
  if (!std::exchange(here.loaded, true) && context_.options().lazy_loading) {
    context_.queues().fence_kernels(tenant, Hold::kLazyLoading);
  }
  return here.attributes;
}

bool Kernel::is_loaded(TenantId tenant) {
  const std::lock_guard guard(mutex_);
  return tenants_[tenant].loaded;
}

Kernel::Attributes Kernel::attributes(TenantId tenant) {
  const std::lock_guard guard(mutex_);
  return tenants_[tenant].attributes;
}

void Kernel::set_attributes(TenantId tenant, const Attributes& attributes) {
  require(attributes.max_dynamic_shared.value_or(0) <= gpu::max_dynamic_shared(context_.gpu(), needs({}, 1, 0)));
  require(attributes.carveout >= gpu::kDefaultCarveout && attributes.carveout <= 100);
  const std::lock_guard guard(mutex_);
  tenants_[tenant].attributes = attributes;
}

void Kernel::reset(TenantId tenant) {
  const std::lock_guard guard(mutex_);
  tenants_[tenant].loaded = false;
  tenants_[tenant].attributes = {};
}

gpu::BlockNeeds Kernel::needs(const Attributes& attributes, uint64_t threads, uint64_t dynamic_shared) const {
  return {.threads = saturate(threads),
          .registers = definition_.resources.registers,
          .static_shared = definition_.resources.shared_bytes,
          .dynamic_shared = saturate(dynamic_shared),
          .parameter_bytes = function().parameter_bytes,
          .barriers = definition_.resources.barriers,
          .carveout = attributes.carveout};
}

gpu::KernelLimits Kernel::limits(const Attributes& attributes) const {
  gpu::KernelLimits limits{.max_dynamic_shared = attributes.max_dynamic_shared,
                           .required_block = function().required_threads,
                           .non_portable_cluster = attributes.non_portable_cluster};
  if (function().max_threads) limits.max_threads = saturate(function().max_threads->volume());
  return limits;
}

std::optional<Dim3> Kernel::required_cluster(const Attributes& attributes) const {
  if (function().required_cluster) return function().required_cluster;
  return attributes.required_cluster.volume() > 0 ? std::optional(attributes.required_cluster) : std::nullopt;
}

uint32_t Kernel::max_threads_per_block() const {
  const uint32_t most = gpu::max_threads_per_block(context_.gpu(), definition_.resources.registers);
  const std::optional<Dim3> bound = function().required_threads ? function().required_threads : function().max_threads;
  return bound ? std::min(most, saturate(bound->volume())) : most;
}

uint32_t Kernel::max_dynamic_shared(const Attributes& attributes) const {
  return attributes.max_dynamic_shared.value_or(gpu::default_dynamic_shared(context_.gpu(), needs(attributes, 1, 0)));
}

Kernel::Code& Kernel::code(TenantId tenant, const gpu::LaunchShape& shape, uint32_t stack_limit) {
  const std::lock_guard guard(mutex_);
  auto& compiled = tenants_[tenant].code;
  const std::pair key(shape.block, stack_limit);
  if (const auto known = compiled.find(key); known != compiled.end()) return known->second;
  if (unusable_) throw UnusableKernel(*unusable_);
  try {
    return compiled.emplace(key, blaming(definition_.name, [&] { return compile(tenant, shape, stack_limit); }))
        .first->second;
  } catch (const UnusableKernel& error) {
    unusable_ = error;
    throw;
  }
}

Kernel::Code Kernel::compile(TenantId tenant, const gpu::LaunchShape& shape, uint32_t stack_limit) {
  auto program = std::make_shared<engine::Program>(
      context_.code_cache(), engine::Program::Origin{.source = definition_.source,
                                                     .symbol = std::string(function().name),
                                                     .name = definition_.name,
                                                     .block_size = shape.block,
                                                     .blocks = shape.grid.volume(),
                                                     .registers_estimated = definition_.resources.estimated,
                                                     .preemptible = context_.options().policy != nullptr,
                                                     .observed = context_.engine().tells_of_all_accesses(),
                                                     .stack_limit = stack_limit,
                                                     .counted = context_.engine().is_counted(),
                                                     .address_of = [this, tenant](const std::string& name) {
                                                       return module_.variable(name, tenant).address;
                                                     }});
  return {program, program->calls("printf"), program->calls("malloc"), program->calls(abi::kDeviceRuntimeService),
          program->calls("stack_overflow")};
}

}  // namespace gridlock::device
