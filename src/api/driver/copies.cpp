// Copies and memsets.
#include "api/driver/copies.h"

#include "api/common/arrays.h"
#include "api/driver/contexts.h"

namespace gridlock::api {
namespace {

// One end of a copy, which the driver's structures each spell out twice.
struct End {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  cudaPos at;
  size_t pitch;
  size_t rows;
};

cudaArray_const_t to_runtime(CUarray array) { return reinterpret_cast<cudaArray_const_t>(array); }

device::Place place_of(const End& end, cudaExtent extent) {
  require(end.type >= CU_MEMORYTYPE_HOST && end.type <= CU_MEMORYTYPE_UNIFIED);
  if (end.type == CU_MEMORYTYPE_ARRAY)
    return array_at(to_runtime(end.array))->place(end.at.x, end.at.y, end.at.z, to_extent(extent));
  void* start = end.type == CU_MEMORYTYPE_HOST ? const_cast<void*>(end.host) : to_pointer(end.device);
  const size_t pitch = end.pitch != 0 ? end.pitch : extent.width;
  device::Place place =
      place_in({start, pitch, extent.width, end.rows != 0 ? end.rows : extent.height}, end.at, extent);
  place.on_device = end.type == CU_MEMORYTYPE_DEVICE;
  return place;
}

device::Copy copy_of(const End& to, const End& from, cudaExtent extent) {
  return {place_of(to, extent), place_of(from, extent), to_extent(extent)};
}

device::Copy copy_of(const CUDA_MEMCPY2D& box) {
  return copy_of(
      {box.dstMemoryType, box.dstHost, box.dstDevice, box.dstArray, {box.dstXInBytes, box.dstY}, box.dstPitch},
      {box.srcMemoryType, box.srcHost, box.srcDevice, box.srcArray, {box.srcXInBytes, box.srcY}, box.srcPitch},
      {box.WidthInBytes, box.Height, 1});
}

// With or without contexts.
device::Copy volume_copy(const auto& box) {
  return copy_of({box.dstMemoryType,
                  box.dstHost,
                  box.dstDevice,
                  box.dstArray,
                  {box.dstXInBytes, box.dstY, box.dstZ},
                  box.dstPitch,
                  box.dstHeight},
                 {box.srcMemoryType,
                  box.srcHost,
                  box.srcDevice,
                  box.srcArray,
                  {box.srcXInBytes, box.srcY, box.srcZ},
                  box.srcPitch,
                  box.srcHeight},
                 {box.WidthInBytes, box.Height, box.Depth});
}

// The two ends of a linear copy.
device::Place anywhere(CUdeviceptr address) { return {.address = address}; }
device::Place on_device(CUdeviceptr address) { return {.address = address, .on_device = true}; }
device::Place on_host(const void* memory) { return {.address = to_address(memory)}; }
device::Place in_array(CUarray array, size_t offset) { return on_host(bytes_of(to_runtime(array), offset, 0)); }

device::Copy bytes_copy(device::Place to, device::Place from, size_t bytes) { return {to, from, {bytes}}; }

template <class Value>
device::Fill fill_of(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height) {
  size_t bytes = 0;
  require(!__builtin_mul_overflow(width, sizeof value, &bytes));
  return {{to, pitch}, {bytes, height}, value, sizeof value};
}

}  // namespace

device::Copy to_copy(const CUDA_MEMCPY3D& box) { return volume_copy(box); }

CUDA_MEMCPY3D to_box(const device::Copy& copy) {
  const auto type = [](const device::Place& place) {
    return place.on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED;
  };
  const auto rows = [](const device::Place& place) {
    return place.row_pitch > 0 ? place.slice_pitch / place.row_pitch : 0;
  };
  return {.srcMemoryType = type(copy.from),
          .srcDevice = copy.from.address,
          .srcPitch = copy.from.row_pitch,
          .srcHeight = rows(copy.from),
          .dstMemoryType = type(copy.to),
          .dstDevice = copy.to.address,
          .dstPitch = copy.to.row_pitch,
          .dstHeight = rows(copy.to),
          .WidthInBytes = copy.extent.width,
          .Height = copy.extent.height,
          .Depth = copy.extent.depth};
}

extern "C" {

#define SYNCHRONOUS(name, parameters, command)                   \
  CUresult name(LIST parameters) {                               \
    return driver_call([&](Call& call) { now(call, command); }); \
  }
#define BOTH_FORMS(name, asynchronous_name, parameters, command)               \
  SYNCHRONOUS(name, parameters, command)                                       \
  CUresult asynchronous_name(LIST parameters, CUstream stream) {               \
    return driver_call([&](Call& call) { in_stream(call, stream, command); }); \
  }
#define MEMSETS(bits)                                                                                            \
  BOTH_FORMS(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, (CUdeviceptr to, uint##bits##_t value, size_t count), \
             fill_of(to, 0, value, count, 1))                                                                    \
  BOTH_FORMS(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                                   \
             (CUdeviceptr to, size_t pitch, uint##bits##_t value, size_t width, size_t height),                  \
             fill_of(to, pitch, value, width, height))

// clang-format off
BOTH_FORMS(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           bytes_copy(anywhere(to), anywhere(from), bytes))
BOTH_FORMS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void* from, size_t bytes),
           bytes_copy(on_device(to), on_host(from), bytes))
BOTH_FORMS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, (void* to, CUdeviceptr from, size_t bytes),
           bytes_copy(on_host(to), on_device(from), bytes))
BOTH_FORMS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
           bytes_copy(on_device(to), on_device(from), bytes))
BOTH_FORMS(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, (CUarray to, size_t offset, const void* from, size_t bytes),
           bytes_copy(in_array(to, offset), on_host(from), bytes))
BOTH_FORMS(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, (void* to, CUarray from, size_t offset, size_t bytes),
           bytes_copy(on_host(to), in_array(from, offset), bytes))
SYNCHRONOUS(cuMemcpyDtoA_v2, (CUarray to, size_t offset, CUdeviceptr from, size_t bytes),
            bytes_copy(in_array(to, offset), on_device(from), bytes))
SYNCHRONOUS(cuMemcpyAtoD_v2, (CUdeviceptr to, CUarray from, size_t offset, size_t bytes),
            bytes_copy(on_device(to), in_array(from, offset), bytes))
SYNCHRONOUS(cuMemcpyAtoA_v2, (CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes),
            bytes_copy(in_array(to, to_offset), in_array(from, from_offset), bytes))
BOTH_FORMS(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D* box), copy_of(required(box)))
BOTH_FORMS(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D* box), to_copy(required(box)))
MEMSETS(8)
MEMSETS(16)
MEMSETS(32)
// clang-format on

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes) {
  return driver_call([&](Call& call) {
    between_contexts(call, bytes_copy(on_device(to), on_device(from), bytes), *context_at(call, to_context),
                     *context_at(call, from_context));
  });
}

// An address says whose it is.
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                           size_t bytes, CUstream stream) {
  return driver_call([&](Call& call) { in_stream(call, stream, bytes_copy(on_device(to), on_device(from), bytes)); });
}

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* box) {
  return driver_call([&](Call& call) {
    const device::Copy copy = volume_copy(required(box));
    between_contexts(call, copy, *context_at(call, box->dstContext), *context_at(call, box->srcContext));
  });
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* box, CUstream stream) {
  return driver_call([&](Call& call) { in_stream(call, stream, volume_copy(required(box))); });
}

}  // extern "C"
}  // namespace gridlock::api
