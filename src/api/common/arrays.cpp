#include "api/common/arrays.h"

#include <algorithm>
#include <bit>

#include "device/allocation.h"
#include "gpu/attributes.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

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
      .tenant = call.tenant(), .format = format_of(channels), .channels = channels, .extent = extent, .flags = flags};
  check_shape(call, extent, flags);
  const auto at_least_one = [](size_t size) { return std::max<uint32_t>(size, 1); };
  abi::Image& image = array.image;
  image.size = {at_least_one(extent.width), at_least_one(extent.height), at_least_one(extent.depth)};
  image.row_pitch = extent.width * array.format.bytes();
  image.address =
      device::allocate(call.context, call.tenant(), memory::Kind::kDevice, image.slice_pitch() * image.size[2]);
  return std::make_shared<Array>(array);
}

}  // namespace

device::Place Array::place(uint64_t x, uint64_t y, uint64_t z, device::Extent box) const {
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

cudaArray_t handle_of(Call& call, const std::shared_ptr<Array>& array) {
  return const_cast<cudaArray_t>(call.runtime.arrays.handle_of(array));
}

cudaArray_t create_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags) {
  return handle_of(call, allocate(call, channels, extent, flags));
}

cudaMipmappedArray_t create_mipmapped_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent,
                                            unsigned levels, unsigned flags) {
  const bool is_volume = (flags & (cudaArrayLayered | cudaArrayCubemap)) == 0;
  const unsigned most = std::bit_width(std::max({extent.width, extent.height, is_volume ? extent.depth : 0}));
  const auto halved = [](size_t size) { return size > 1 ? size / 2 : size; };
  const auto array = std::make_shared<MipmappedArray>(MipmappedArray{call.tenant()});
  do {
    array->levels.emplace_back(allocate(call, channels, extent, flags))->is_level = true;
    extent = {halved(extent.width), halved(extent.height), is_volume ? halved(extent.depth) : extent.depth};
  } while (array->levels.size() < std::min(levels, most));
  return const_cast<cudaMipmappedArray_t>(call.runtime.mipmapped_arrays.add(array));
}

}  // namespace gridlock::api
