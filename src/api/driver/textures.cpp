// Arrays, textures and surfaces, which the driver describes in other words than the runtime.
#include "api/common/textures.h"

#include <algorithm>

#include "support/error.h"

namespace gridlock::api {
namespace {

struct Format {
  CUarray_format name;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr Format kFormats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

cudaChannelFormatDesc channels_of(CUarray_format name, unsigned count) {
  if (name > CU_AD_FORMAT_FLOAT)
    throw Unsupported("planar, compressed and normalised array formats are not implemented");
  const Format* format = std::ranges::find(kFormats, name, &Format::name);
  require(format != std::end(kFormats) && (count == 1 || count == 2 || count == 4));
  const auto bits = [&](unsigned channel) { return channel < count ? format->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), format->kind};
}

// Every array and texture has one.
CUarray_format name_of(const cudaChannelFormatDesc& channels) {
  return std::ranges::find_if(
             kFormats, [&](const Format& format) { return format.kind == channels.f && format.bits == channels.x; })
      ->name;
}

CUDA_ARRAY3D_DESCRIPTOR descriptor_of(CUarray handle) {
  const auto array = array_at(reinterpret_cast<cudaArray_t>(handle));
  return {array->extent.width,      array->extent.height,   array->extent.depth,
          name_of(array->channels), array->format.channels, array->flags};
}

CUarray create(Call& call, const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  return reinterpret_cast<CUarray>(create_array(call, channels_of(shape.Format, shape.NumChannels),
                                                {shape.Width, shape.Height, shape.Depth}, shape.Flags));
}

cudaResourceDesc to_runtime(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc result{.resType = static_cast<cudaResourceType>(resource.resType)};
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [start, format, count, bytes] = resource.res.linear;
    result.res.linear = {to_pointer(start), channels_of(format, count), bytes};
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [start, format, count, width, height, pitch] = resource.res.pitch2D;
    result.res.pitch2D = {to_pointer(start), channels_of(format, count), width, height, pitch};
  } else if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    result.res.array = {reinterpret_cast<cudaArray_t>(resource.res.array.hArray)};
  } else {
    result.res.mipmap = {reinterpret_cast<cudaMipmappedArray_t>(resource.res.mipmap.hMipmappedArray)};
  }
  return result;
}

CUDA_RESOURCE_DESC to_driver(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC result{.resType = static_cast<CUresourcetype>(resource.resType)};
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& [start, channels, bytes] = resource.res.linear;
    result.res.linear = {to_address(start), name_of(channels), format_of(channels).channels, bytes};
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& [start, channels, width, height, pitch] = resource.res.pitch2D;
    result.res.pitch2D = {to_address(start), name_of(channels), format_of(channels).channels, width, height, pitch};
  } else if (resource.resType == cudaResourceTypeArray) {
    result.res.array = {reinterpret_cast<CUarray>(resource.res.array.array)};
  } else {
    result.res.mipmap = {reinterpret_cast<CUmipmappedArray>(resource.res.mipmap.mipmap)};
  }
  return result;
}

abi::TexelFormat format_in(Call& call, const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) return array_at(resource.res.array.array)->format;
  if (resource.resType == cudaResourceTypeMipmappedArray)
    return call.runtime.mipmapped_arrays.at(resource.res.mipmap.mipmap)->levels[0]->format;
  return format_of(resource.resType == cudaResourceTypeLinear ? resource.res.linear.desc : resource.res.pitch2D.desc);
}

// Unless it is told not to, the driver turns small integers into fractions.
cudaTextureDesc to_runtime(const CUDA_TEXTURE_DESC& sampling, abi::TexelFormat format) {
  const auto has = [&](unsigned flag) { return (sampling.flags & flag) != 0 ? 1 : 0; };
  const bool normalises = has(CU_TRSF_READ_AS_INTEGER) == 0 && format.channel_bytes < 4;
  cudaTextureDesc result{.filterMode = static_cast<cudaTextureFilterMode>(sampling.filterMode),
                         .readMode = normalises ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                         .sRGB = has(CU_TRSF_SRGB),
                         .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
                         .maxAnisotropy = sampling.maxAnisotropy,
                         .mipmapFilterMode = static_cast<cudaTextureFilterMode>(sampling.mipmapFilterMode),
                         .mipmapLevelBias = sampling.mipmapLevelBias,
                         .minMipmapLevelClamp = sampling.minMipmapLevelClamp,
                         .maxMipmapLevelClamp = sampling.maxMipmapLevelClamp,
                         .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
  std::ranges::transform(sampling.addressMode, result.addressMode,
                         [](CUaddress_mode mode) { return static_cast<cudaTextureAddressMode>(mode); });
  std::ranges::copy(sampling.borderColor, result.borderColor);
  return result;
}

}  // namespace

extern "C" {

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return driver_call([&](Call& call) {
    const auto [width, height, format, channels] = required(shape);
    required(array) = create(call, {width, height, 0, format, channels});
  });
}

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return driver_call([&](Call& call) { required(array) = create(call, required(shape)); });
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
  return driver_call([&](Call& call) {
    const auto [width, height, depth, format, channels, flags] = required(shape);
    required(array) = reinterpret_cast<CUmipmappedArray>(
        create_mipmapped_array(call, channels_of(format, channels), {width, height, depth}, levels, flags));
  });
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  return driver_call([&](Call&) {
    const CUDA_ARRAY3D_DESCRIPTOR whole = descriptor_of(array);
    required(shape) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
  });
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  return driver_call([&](Call&) { required(shape) = descriptor_of(array); });
}

CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return driver_call([&](Call& call) {
    require(object != nullptr);
    const cudaResourceDesc source = to_runtime(required(resource));
    *object = create_texture(call, source, to_runtime(required(sampling), format_in(call, source)), view != nullptr);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* object, const CUDA_RESOURCE_DESC* resource) {
  return driver_call([&](Call& call) {
    require(object != nullptr);
    *object = create_surface(call, to_runtime(required(resource)));
  });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject object) {
  return driver_call([&](Call& call) { required(resource) = to_driver(object_at(call, object).resource); });
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject object) {
  return driver_call([&](Call& call) { required(resource) = to_driver(object_at(call, object).resource); });
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels, CUdevice device) {
  return driver_call(
      [&](Call& call) { required(width) = widest_linear_texture(call, channels_of(format, channels), device); });
}

}  // extern "C"
}  // namespace gridlock::api
