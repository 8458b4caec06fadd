// Allocating memory of every kind, and asking about pointers.
#include "api/common/memory.h"

#include "api/common/registry.h"
#include "device/allocation.h"

namespace gridlock::api {
namespace {

using memory::Kind;

// A failure leaves the pointer null.
void store_new(Call& call, void** pointer, Kind kind, size_t bytes, unsigned flags = 0) {
  required(pointer) = nullptr;
  *pointer = to_pointer(allocate(call, kind, bytes, flags));
}

void store_new_rows(Call& call, void** pointer, size_t& pitch, cudaExtent extent) {
  required(pointer) = nullptr;
  const Rows rows = allocate_rows(call, extent.width, extent.height, extent.depth);
  *pointer = to_pointer(rows.address);
  pitch = rows.pitch;
}

memory::Allocation mapped_host_memory(Call& call, const void* pointer) {
  const std::optional<memory::Allocation> allocation = device::allocation_at(call.context, to_address(pointer));
  require(allocation && allocation->host_visible());
  return *allocation;
}

// Managed memory never moves here, so a hint about it has only to be valid.
void check_managed(Call& call, const void* pointer, size_t bytes) {
  const memory::Allocation allocation = mapped_host_memory(call, pointer);
  require(allocation.kind == Kind::kManaged && bytes <= allocation.address + allocation.bytes - to_address(pointer));
}

void check_location(Call& call, cudaMemLocation location) {
  require(location.type >= cudaMemLocationTypeDevice && location.type <= cudaMemLocationTypeHostNumaCurrent);
  if (location.type == cudaMemLocationTypeDevice) static_cast<void>(call.device(location.id));
}

cudaPointerAttributes attributes_of(Call& call, void* pointer) {
  const std::optional<memory::Allocation> allocation = device::allocation_at(call.context, to_address(pointer));
  if (!allocation) return {.type = cudaMemoryTypeUnregistered, .device = cudaInvalidDeviceId, .hostPointer = pointer};
  const bool reachable = call.context.memory().resolve(to_address(pointer), call.device()).has_value();
  const cudaMemoryType host_type = allocation->kind == Kind::kManaged ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
  return {.type = allocation->host_visible() ? host_type : cudaMemoryTypeDevice,
          .device = static_cast<int>(allocation->device),
          .devicePointer = reachable ? pointer : nullptr,
          .hostPointer = allocation->host_visible() ? pointer : nullptr};
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return runtime_call([&](Call& call) { store_new(call, pointer, Kind::kDevice, bytes); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return runtime_call([&](Call& call) { store_new_rows(call, pointer, required(pitch), {width, height, 1}); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return runtime_call([&](Call& call) {
    required(pointer) = {.xsize = extent.width, .ysize = extent.height};
    store_new_rows(call, &pointer->ptr, pointer->pitch, extent);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return runtime_call([&](Call& call) {
    required(pointer) = nullptr;
    *pointer = to_pointer(allocate_managed(call, bytes, flags));
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return runtime_call([&](Call& call) { store_new(call, pointer, Kind::kPinned, bytes); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
    store_new(call, pointer, Kind::kPinned, bytes, flags);
  });
}

cudaError_t cudaFree(void* pointer) {
  return runtime_call([&](Call& call) { release(call, pointer, {Kind::kDevice, Kind::kManaged}); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return runtime_call([&](Call& call) { release(call, pointer, {Kind::kPinned}); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(
        flags, cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly);
    device::register_host_memory(call.context, call.tenant(), {to_address(pointer), bytes},
                                 (flags & cudaHostRegisterReadOnly) != 0, flags);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return runtime_call([&](Call& call) {
    require(pointer != nullptr);
    device::release(call.context, to_address(pointer), {Kind::kRegistered}, Refusal::kNotRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned flags) {
  return runtime_call([&](Call& call) {
    require_flags(flags, 0);
    mapped_host_memory(call, host_pointer);
    required(device_pointer) = host_pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return runtime_call(
      [&](Call& call) { required(flags) = mapped_host_memory(call, pointer).flags | cudaHostAllocMapped; });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return runtime_call([&](Call& call) {
    store_if_wanted(free, device::free_bytes(call.context, call.device()));
    store_if_wanted(total, call.context.gpu().memory_bytes);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call([&](Call& call) { required(attributes) = attributes_of(call, const_cast<void*>(pointer)); });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return runtime_call([&](Call& call) { required(pointer) = to_pointer(variable_at(call, symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return runtime_call([&](Call& call) { required(bytes) = variable_at(call, symbol).bytes; });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
  return runtime_call([&](Call& call) {
    require_flags(flags, 0);
    check_managed(call, pointer, bytes);
    check_location(call, location);
    static_cast<void>(call.stream(stream));
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  return runtime_call([&](Call& call) {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    check_managed(call, pointer, bytes);
    if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy)
      check_location(call, location);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned flags) {
  return runtime_call([&](Call& call) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle);
    check_managed(call, pointer, bytes);
    static_cast<void>(call.stream(stream));
  });
}

}  // extern "C"
}  // namespace gridlock::api
