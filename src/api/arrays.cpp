#include "api/arrays.h"

#include <algorithm>
#include <bit>

#include "api/copies.h"
#include "gpu/attributes.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using device::Extent;
using device::Place;

// The largest array of this shape, along each axis.
std::array<cudaDeviceAttr, 3> limits_of(cudaExtent extent, unsigned flags) {
  const bool layered = (flags & cudaArrayLayered) != 0;
  if ((flags & cudaArrayCubemap) != 0) {
    const cudaDeviceAttr side = layered ? cudaDevAttrMaxTextureCubemapLayeredWidth : cudaDevAttrMaxTextureCubemapWidth;
    return {side, side, cudaDevAttrMaxTextureCubemapLayeredWidth};
  }
  if (layered) {
    return {cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
            cudaDevAttrMaxTexture2DLayeredLayers};
  }
  if (extent.depth == 0)
    return {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight, cudaDevAttrMaxTexture3DDepth};
  return {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepthAlt};
}

void check_shape(Call& call, cudaExtent extent, unsigned flags) {
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0)
    throw Unsupported("sparse arrays are not implemented");
  require_flags(flags, cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap | cudaArrayTextureGather |
                           cudaArrayColorAttachment);
  const bool layered = (flags & cudaArrayLayered) != 0;
  require(extent.width > 0 && (layered ? extent.depth > 0 : extent.height > 0 || extent.depth == 0));
  if ((flags & cudaArrayCubemap) != 0) {
    require(extent.width == extent.height &&
            (layered ? extent.depth % abi::kCubeFaces == 0 : extent.depth == abi::kCubeFaces));
  }
  const auto limits = limits_of(extent, flags);
  const size_t sizes[] = {extent.width, extent.height, extent.depth};
  for (size_t axis = 0; axis < limits.size(); ++axis) {
    require(std::cmp_less_equal(sizes[axis], *gpu::attribute(call.context.gpu(), limits[axis])));
  }
}

std::shared_ptr<Array> allocate(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags) {
  Array array{
      .device = call.device(), .format = format_of(channels), .channels = channels, .extent = extent, .flags = flags};
  check_shape(call, extent, flags);
  const auto at_least_one = [](size_t size) { return std::max<uint32_t>(size, 1); };
  abi::Image& image = array.image;
  image.size = {at_least_one(extent.width), at_least_one(extent.height), at_least_one(extent.depth)};
  image.row_pitch = extent.width * array.format.bytes();
  image.address =
      device::allocate(call.context, call.device(), memory::Kind::kDevice, image.slice_pitch() * image.size[2]);
  return std::make_shared<Array>(array);
}

void release(Call& call, const Array& array) {
  device::release(call.context, array.image.address, {memory::Kind::kDevice});
  call.runtime.arrays.forget(array);
}

cudaArray_t handle_of(Call& call, const std::shared_ptr<Array>& array) {
  return const_cast<cudaArray_t>(call.runtime.arrays.handle_of(array));
}

Place rows_of(cudaArray_const_t array, size_t x, size_t y, Extent box) { return array_at(array)->place(x, y, 0, box); }

Place rows_at(const void* memory, size_t pitch, Extent box) {
  require(box.width <= pitch, Refusal::kInvalidPitch);
  return {to_address(memory), pitch};
}

// The older calls take bytes that run on from one row into the next, as they do in memory here.
void* bytes_of(cudaArray_const_t array, size_t x, size_t y) { return to_pointer(rows_of(array, x, y, {}).address); }

device::Copy into_array(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, Extent box,
                        cudaMemcpyKind kind) {
  return directed({rows_of(to, x, y, box), rows_at(from, pitch, box), box}, kind);
}

device::Copy out_of_array(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, Extent box,
                          cudaMemcpyKind kind) {
  return directed({rows_at(to, pitch, box), rows_of(from, x, y, box), box}, kind);
}

}  // namespace

Place Array::place(uint64_t x, uint64_t y, uint64_t z, Extent box) const {
  const auto fits = [](uint64_t start, uint64_t count, uint64_t size) {
    return start <= size && count <= size - start;
  };
  require(fits(x, box.width, image.row_pitch) && fits(y, box.height, image.size[1]) &&
          fits(z, box.depth, image.size[2]));
  return {image.row(y, z) + x, image.row_pitch, image.slice_pitch()};
}

abi::TexelFormat format_of(const cudaChannelFormatDesc& channels) {
  if (channels.f > cudaChannelFormatKindNone) {
    throw Unsupported("planar, compressed and normalised channel formats are not implemented");
  }
  const int bits = channels.x;
  const int count = channels.y == 0 ? 1 : channels.z == 0 ? 2 : 4;
  require(channels.f != cudaChannelFormatKindNone &&
              (bits == 32 || bits == 16 || (bits == 8 && channels.f != cudaChannelFormatKindFloat)) &&
              channels.y == (count > 1 ? bits : 0) && channels.z == (count > 2 ? bits : 0) && channels.w == channels.z,
          Refusal::kInvalidChannels);
  return {static_cast<abi::TexelFormat::Kind>(channels.f), static_cast<uint8_t>(count), static_cast<uint8_t>(bits / 8)};
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width, size_t height,
                            unsigned flags) {
  return runtime_call([&](Call& call) {
    required(array) = handle_of(call, allocate(call, required(channels), {width, height, 0}, flags));
  });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  return runtime_call(
      [&](Call& call) { required(array) = handle_of(call, allocate(call, required(channels), extent, flags)); });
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
    const bool is_volume = (flags & (cudaArrayLayered | cudaArrayCubemap)) == 0;
    const unsigned most = std::bit_width(std::max({extent.width, extent.height, is_volume ? extent.depth : 0}));
    const auto halved = [](size_t size) { return size > 1 ? size / 2 : size; };
    const auto array = std::make_shared<MipmappedArray>(MipmappedArray{call.device()});
    do {
      array->levels.emplace_back(allocate(call, required(channels), extent, flags))->is_level = true;
      extent = {halved(extent.width), halved(extent.height), is_volume ? halved(extent.depth) : extent.depth};
    } while (array->levels.size() < std::min(levels, most));
    *handle = const_cast<cudaMipmappedArray_t>(call.runtime.mipmapped_arrays.add(array));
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
