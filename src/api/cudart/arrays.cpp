#include "api/common/arrays.h"

#include "api/common/copies.h"

namespace gridlock::api {
namespace {

using device::Extent;
using device::Place;

void release(Call& call, const Array& array) {
  device::release(call.context, array.image.address, {memory::Kind::kDevice});
  call.runtime.arrays.forget(array);
}

Place rows_of(cudaArray_const_t array, size_t x, size_t y, Extent box) { return array_at(array)->place(x, y, 0, box); }

Place rows_at(const void* memory, size_t pitch, Extent box) {
  require(box.width <= pitch, Refusal::kInvalidPitch);
  return {to_address(memory), pitch};
}

device::Copy into_array(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, Extent box,
                        cudaMemcpyKind kind) {
  return directed({rows_of(to, x, y, box), rows_at(from, pitch, box), box}, kind);
}

device::Copy out_of_array(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, Extent box,
                          cudaMemcpyKind kind) {
  return directed({rows_at(to, pitch, box), rows_of(from, x, y, box), box}, kind);
}

}  // namespace

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width, size_t height,
                            unsigned flags) {
  return runtime_call(
      [&](Call& call) { required(array) = create_array(call, required(channels), {width, height, 0}, flags); });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  return runtime_call([&](Call& call) { required(array) = create_array(call, required(channels), extent, flags); });
}

cudaError_t cudaFreeArray(cudaArray_t handle) {
  return runtime_call([&](Call& call) {
    if (handle == nullptr) return;
    const auto array = array_at(handle);
    require(!array->is_level);
    release(call, *array);
  });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* handle, const cudaChannelFormatDesc* channels,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return runtime_call([&](Call& call) {
    require(handle != nullptr);
    *handle = create_mipmapped_array(call, required(channels), extent, levels, flags);
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t handle, unsigned level) {
  return runtime_call([&](Call& call) {
    const auto whole = call.runtime.mipmapped_arrays.at(handle);
    require(level < whole->levels.size());
    required(array) = handle_of(call, whole->levels[level]);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t handle) {
  return runtime_call([&](Call& call) {
    if (handle == nullptr) return;
    const auto whole = call.runtime.mipmapped_arrays.remove(handle);
    for (const auto& level : whole->levels) release(call, *level);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return runtime_call([&](Call&) {
    const auto array = array_at(handle);
    store_if_wanted(channels, array->channels);
    store_if_wanted(extent, array->extent);
    store_if_wanted(flags, array->flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  return runtime_call([&](Call&) { required(channels) = array_at(array)->channels; });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, into_array(to, x, y, from, pitch, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { in_stream(call, stream, into_array(to, x, y, from, pitch, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, out_of_array(to, pitch, from, x, y, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(
      [&](Call& call) { in_stream(call, stream, out_of_array(to, pitch, from, x, y, {width, height}, kind)); });
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) {
    const Extent box{width, height};
    now(call, directed({rows_of(to, to_x, to_y, box), rows_of(from, from_x, from_y, box), box}, kind));
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, linear_copy(bytes_of(to, x, y), from, bytes, kind)); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, linear_copy(bytes_of(to, x, y), from, bytes, kind)); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) { now(call, linear_copy(to, bytes_of(from, x, y), bytes, kind)); });
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&](Call& call) { in_stream(call, stream, linear_copy(to, bytes_of(from, x, y), bytes, kind)); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  return runtime_call([&](Call& call) {
    now(call, linear_copy(bytes_of(to, to_x, to_y), bytes_of(from, from_x, from_y), bytes, kind));
  });
}

}  // extern "C"
}  // namespace gridlock::api
