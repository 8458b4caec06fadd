// Stream-ordered allocation.
#include <span>

#include "api/call.h"
#include "device/command.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

unsigned device_at(Call& call, cudaMemLocation location) {
  require(location.type == cudaMemLocationTypeDevice);
  return call.device(location.id);
}

device::PoolRef create_pool(Call& call, const cudaMemPoolProps& properties) {
  require(properties.allocType == cudaMemAllocationTypePinned || properties.allocType == cudaMemAllocationTypeManaged);
  const bool on_device = properties.location.type == cudaMemLocationTypeDevice;
  const memory::Kind pinned_kind = on_device ? memory::Kind::kDevice : memory::Kind::kPinned;
  return std::make_shared<device::Pool>(
      device::Pool{.device = on_device ? device_at(call, properties.location) : call.device(),
                   .kind = properties.allocType == cudaMemAllocationTypeManaged ? memory::Kind::kManaged : pinned_kind,
                   .max_bytes = properties.maxSize});
}

unsigned device_of_pinned(Call& call, const cudaMemLocation* location, cudaMemAllocationType type) {
  if (required(location).type != cudaMemLocationTypeDevice || type != cudaMemAllocationTypePinned) {
    throw Unsupported("default pools of host or managed memory are not implemented");
  }
  return device_at(call, *location);
}

bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

uint64_t& figure_of(device::Pool& pool, cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
      return pool.release_threshold;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
      return pool.used_bytes;
    case cudaMemPoolAttrReservedMemHigh:
      return pool.most_reserved_bytes;
    case cudaMemPoolAttrUsedMemHigh:
      return pool.most_used_bytes;
    default:
      throw device::Refused(Refusal::kInvalidValue);
  }
}

void set_attribute(device::Pool& pool, cudaMemPoolAttr attribute, const void* value) {
  if (is_reuse_policy(attribute)) {
    pool.reuse_policies_off.erase(attribute);
    if (required(static_cast<const int*>(value)) == 0) pool.reuse_policies_off.insert(attribute);
    return;
  }
  const uint64_t number = required(static_cast<const uint64_t*>(value));
  uint64_t& figure = figure_of(pool, attribute);
  // A high-water mark can only be reset.
  require(attribute == cudaMemPoolAttrReleaseThreshold || (&figure != &pool.used_bytes && number == 0));
  figure = attribute == cudaMemPoolAttrReleaseThreshold ? number : pool.used_bytes;
}

void allocate(Call& call, void** pointer, const device::PoolRef& pool, size_t bytes, const device::StreamRef& stream) {
  required(pointer) = nullptr;
  *pointer = to_pointer(device::allocate_in_stream(call.context, stream, pool, bytes));
}

}  // namespace

extern "C" {

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t handle) {
  return runtime_call([&](Call& call) {
    const device::StreamRef stream = call.stream(handle);
    allocate(call, pointer, device::current_pool(call.context, stream->device), bytes, stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { allocate(call, pointer, call.runtime.pools.at(pool), bytes, call.stream(stream)); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return runtime_call([&](Call& call) {
    if (pointer != nullptr) device::submit(call.context, call.stream(stream), device::Release{to_address(pointer)});
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return runtime_call([&](Call& call) {
    required(pool) = call.runtime.pools.handle_of(device::default_pool(call.context, call.device(device)));
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return runtime_call([&](Call& call) {
    required(pool) = call.runtime.pools.handle_of(device::current_pool(call.context, call.device(device)));
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return runtime_call(
      [&](Call& call) { device::set_current_pool(call.context, call.device(device), call.runtime.pools.at(pool)); });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return runtime_call([&](Call& call) {
    required(pool) =
        call.runtime.pools.handle_of(device::default_pool(call.context, device_of_pinned(call, location, type)));
  });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return runtime_call([&](Call& call) {
    required(pool) =
        call.runtime.pools.handle_of(device::current_pool(call.context, device_of_pinned(call, location, type)));
  });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return runtime_call([&](Call& call) {
    device::set_current_pool(call.context, device_of_pinned(call, location, type), call.runtime.pools.at(pool));
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* handle, const cudaMemPoolProps* properties) {
  return runtime_call(
      [&](Call& call) { required(handle) = call.runtime.pools.add(create_pool(call, required(properties))); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return runtime_call([&](Call& call) {
    const device::PoolRef pool = call.runtime.pools.at(handle);
    const device::PoolRef fallback = device::default_pool(call.context, pool->device);
    require(pool != fallback);
    if (pool == device::current_pool(call.context, pool->device))
      device::set_current_pool(call.context, pool->device, fallback);
    call.runtime.pools.remove(handle);
  });
}

// A pool keeps nothing beyond what is in use.
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_to_keep*/) {
  return runtime_call([&](Call& call) { call.runtime.pools.at(pool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return runtime_call([&](Call& call) {
    const device::PoolRef pool = call.runtime.pools.at(handle);
    const engine::Lock lock = call.context.lock();
    set_attribute(*pool, attribute, value);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return runtime_call([&](Call& call) {
    const device::PoolRef pool = call.runtime.pools.at(handle);
    const engine::Lock lock = call.context.lock();
    if (is_reuse_policy(attribute)) {
      required(static_cast<int*>(value)) = pool->reuse_policies_off.contains(attribute) ? 0 : 1;
    } else {
      required(static_cast<uint64_t*>(value)) = figure_of(*pool, attribute);
    }
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return runtime_call([&](Call& call) {
    require(grants != nullptr || count == 0);
    for (const cudaMemAccessDesc& grant : std::span(grants, count)) {
      if (grant.flags == cudaMemAccessFlagsProtRead) throw Unsupported("read-only access to a pool is not implemented");
      device::set_pool_access(call.context, call.runtime.pools.at(pool), device_at(call, grant.location),
                              grant.flags != cudaMemAccessFlagsProtNone);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle, cudaMemLocation* location) {
  return runtime_call([&](Call& call) {
    const device::PoolRef pool = call.runtime.pools.at(handle);
    const unsigned from = device_at(call, required(location));
    const engine::Lock lock = call.context.lock();
    const bool allowed = from == pool->device || pool->peers.contains(from);
    required(flags) = allowed ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

}  // extern "C"
}  // namespace gridlock::api
