// Reserving addresses, and mapping memory to them.
#include <span>

#include "api/call.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using device::VirtualMemory;

unsigned device_at(Call& call, CUmemLocation location) {
  if (location.type > CU_MEM_LOCATION_TYPE_DEVICE) throw Unsupported("mapping memory of the host is not implemented");
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return call.device(location.id);
}

unsigned device_in(Call& call, const CUmemAllocationProp& properties) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED);
  return device_at(call, properties.location);
}

}  // namespace

extern "C" {

// The address that the program would like is only a hint.
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr /*wish*/,
                             unsigned long long flags) {
  return driver_call([&](Call& call) {
    require(address != nullptr && flags == 0);
    *address = call.runtime.virtual_memory.reserve(bytes, alignment);
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return driver_call([&](Call& call) { call.runtime.virtual_memory.free({address, bytes}); });
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags flags) {
  return driver_call([&](Call& call) {
    require_flags(flags, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    device_in(call, required(properties));
    required(bytes) = VirtualMemory::kGranularity;
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* block, size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return driver_call([&](Call& call) {
    require(block != nullptr && flags == 0);
    const unsigned device = device_in(call, required(properties));
    require(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, Refusal::kNotOnThisGpu);
    *block = call.runtime.virtual_memory.create(device, bytes, *properties);
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle block) {
  return driver_call([&](Call& call) { call.runtime.virtual_memory.release(block); });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* block, void* address) {
  return driver_call([&](Call& call) {
    require(block != nullptr);
    *block = call.runtime.virtual_memory.retain_block_at(to_address(address));
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle block) {
  return driver_call([&](Call& call) {
    required(properties) = std::any_cast<CUmemAllocationProp>(call.runtime.virtual_memory.properties_of(block));
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle block,
                  unsigned long long flags) {
  return driver_call([&](Call& call) {
    require(flags == 0);
    require(offset == 0, Refusal::kNotOnThisGpu);
    call.runtime.virtual_memory.map({address, bytes}, block);
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return driver_call([&](Call& call) { call.runtime.virtual_memory.unmap({address, bytes}); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* grants, size_t count) {
  return driver_call([&](Call& call) {
    require(grants != nullptr && count > 0);
    for (const CUmemAccessDesc& grant : std::span(grants, count)) {
      require_flags(grant.flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
      call.runtime.virtual_memory.set_access({address, bytes}, device_at(call, grant.location),
                                             static_cast<VirtualMemory::Access>(grant.flags));
    }
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  return driver_call([&](Call& call) {
    required(flags) =
        static_cast<unsigned>(call.runtime.virtual_memory.access_to(address, device_at(call, required(location))));
  });
}

}  // extern "C"
}  // namespace gridlock::api
