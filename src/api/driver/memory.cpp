// Allocating memory, and asking about pointers.
#include "api/common/memory.h"

#include <cstring>

#include "device/allocation.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using memory::Allocation;
using memory::Kind;

bool is_on_host(const Allocation& allocation) { return allocation.host_visible() && allocation.kind != Kind::kManaged; }

CUmemoryPool pool_of(Call& call, const Allocation& allocation) {
  const engine::Lock lock = call.context.lock();
  const auto& pooled = call.context.device(allocation.device).pooled;
  const auto entry = pooled.find(allocation.address);
  return entry != pooled.end() ? call.runtime.pools.handle_of(entry->second) : nullptr;
}

unsigned access_to(Call& call, CUdeviceptr pointer) {
  const std::optional<memory::Region> region = call.context.memory().resolve(pointer, call.device());
  if (!region) return CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
  return region->writable ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

size_t size_of(CUpointer_attribute attribute) {
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return sizeof(int);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
      return sizeof(bool);
    default:
      return sizeof(uint64_t);
  }
}

uint64_t value_of(Call& call, CUpointer_attribute attribute, const Allocation& allocation, CUdeviceptr pointer) {
  // clang-format off
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:           return to_address(call.runtime.contexts.of(allocation.tenant)->handle);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:       return is_on_host(allocation) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:    return pointer;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:      return allocation.host_visible() ? pointer : 0;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:        return allocation.kind == Kind::kManaged ? 1 : 0;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:    return allocation.device;
    case CU_POINTER_ATTRIBUTE_MAPPED:            return 1;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:      return access_to(call, pointer);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:    return to_address(pool_of(call, allocation));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return allocation.address;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:      return allocation.bytes;
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: return 0;
    case CU_POINTER_ATTRIBUTE_P2P_TOKENS:        throw Unsupported("CU_POINTER_ATTRIBUTE_P2P_TOKENS is not implemented");
  }
  // clang-format on
  throw device::Refused(Refusal::kInvalidValue);
}

void store(void* result, CUpointer_attribute attribute, uint64_t value) {
  require(result != nullptr);
  std::memcpy(result, &value, size_of(attribute));
}

}  // namespace

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* pointer, size_t bytes) {
  return driver_call([&](Call& call) {
    require(pointer != nullptr && bytes > 0);
    *pointer = allocate(call, Kind::kDevice, bytes);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* pointer, size_t bytes, unsigned flags) {
  return driver_call([&](Call& call) {
    require(pointer != nullptr && bytes > 0);
    *pointer = allocate_managed(call, bytes, flags);
  });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* pointer, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  return driver_call([&](Call& call) {
    require(pointer != nullptr && pitch != nullptr && width > 0 && height > 0);
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    const Rows rows = allocate_rows(call, width, height, 1);
    *pointer = rows.address;
    *pitch = rows.pitch;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, size_t* bytes, CUdeviceptr pointer) {
  return driver_call([&](Call& call) {
    const std::optional<Allocation> allocation = device::allocation_at(call.context, pointer);
    require(allocation.has_value(), Refusal::kInvalidSymbol);
    store_if_wanted(start, allocation->address);
    store_if_wanted(bytes, allocation->bytes);
  });
}

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr pointer) {
  return driver_call([&](Call& call) {
    const std::optional<Allocation> allocation = device::allocation_at(call.context, pointer);
    require(allocation.has_value());
    store(result, attribute, value_of(call, attribute, *allocation, pointer));
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->host_visible());
  });
}

// This form also takes a pointer that CUDA does not know.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results, CUdeviceptr pointer) {
  return driver_call([&](Call& call) {
    require(attributes != nullptr && results != nullptr);
    const std::optional<Allocation> allocation = device::allocation_at(call.context, pointer);
    for (unsigned i = 0; i < count; ++i) {
      const uint64_t unknown = attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? CU_DEVICE_INVALID
                               : attributes[i] == CU_POINTER_ATTRIBUTE_HOST_POINTER ? pointer
                                                                                    : 0;
      store(results[i], attributes[i], allocation ? value_of(call, attributes[i], *allocation, pointer) : unknown);
    }
  });
}

}  // extern "C"
}  // namespace gridlock::api
