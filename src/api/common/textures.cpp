#include "api/common/textures.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "gpu/attributes.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using Edge = abi::Texture::Edge;
using Kind = abi::TexelFormat::Kind;

struct Descriptor {
  abi::Texture texture;
  std::vector<abi::Image> images;
};

uint64_t limit(Call& call, cudaDeviceAttr attribute) { return *gpu::attribute(call.context.gpu(), attribute); }

Descriptor over_arrays(std::span<const std::shared_ptr<Array>> levels) {
  Descriptor descriptor{{.format = levels[0]->format,
                         .levels = static_cast<uint8_t>(levels.size()),
                         .layered = (levels[0]->flags & cudaArrayLayered) != 0}};
  for (const auto& level : levels) descriptor.images.push_back(level->image);
  return descriptor;
}

Descriptor over_memory(Call& call, abi::TexelFormat format, const void* start, uint64_t pitch, uint32_t width,
                       uint32_t height) {
  require(start != nullptr && to_address(start) % limit(call, cudaDevAttrTextureAlignment) == 0);
  return {{.format = format}, {{to_address(start), pitch, {width, height, 1}}}};
}

Descriptor describe(Call& call, const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray:
      return over_arrays(std::array{array_at(resource.res.array.array)});
    case cudaResourceTypeMipmappedArray:
      return over_arrays(call.runtime.mipmapped_arrays.at(resource.res.mipmap.mipmap)->levels);
    case cudaResourceTypeLinear: {
      const auto& [start, channels, bytes] = resource.res.linear;
      const abi::TexelFormat format = format_of(channels);
      require(bytes / format.bytes() <= limit(call, cudaDevAttrMaxTexture1DLinearWidth));
      return over_memory(call, format, start, bytes, bytes / format.bytes(), 1);
    }
    case cudaResourceTypePitch2D: {
      const auto& [start, channels, width, height, pitch] = resource.res.pitch2D;
      const abi::TexelFormat format = format_of(channels);
      require(width - 1 < limit(call, cudaDevAttrMaxTexture2DLinearWidth) &&
              height - 1 < limit(call, cudaDevAttrMaxTexture2DLinearHeight) && width * format.bytes() <= pitch &&
              pitch % limit(call, cudaDevAttrTexturePitchAlignment) == 0);
      return over_memory(call, format, start, pitch, width, height);
    }
  }
  throw device::Refused(Refusal::kInvalidValue);
}

void set_sampling(abi::Texture& texture, const cudaTextureDesc& sampling, cudaResourceType resource) {
  if (sampling.sRGB != 0 || sampling.seamlessCubemap != 0 || (sampling.maxAnisotropy > 1 && texture.levels > 1)) {
    throw Unsupported("sRGB textures, seamless cubemaps and anisotropic filtering are not implemented");
  }
  const bool has_integers = texture.format.kind != Kind::kFloat;
  const bool normalises = sampling.readMode == cudaReadModeNormalizedFloat;
  require(!normalises || texture.format.channel_bytes < 4, Refusal::kInvalidNormalisation);
  texture.normalised_values = normalises && has_integers;
  if (resource == cudaResourceTypeLinear) return;  // read by index alone, with zeros beyond its ends

  const bool returns_floats = !has_integers || normalises;
  texture.blends_texels = sampling.filterMode == cudaFilterModeLinear;
  require(returns_floats || !texture.blends_texels, Refusal::kInvalidFilter);
  texture.blends_levels = returns_floats && sampling.mipmapFilterMode == cudaFilterModeLinear;
  texture.normalised_coordinates = sampling.normalizedCoords != 0 || resource == cudaResourceTypeMipmappedArray;
  std::ranges::transform(sampling.addressMode, texture.edges.begin(), [&](cudaTextureAddressMode mode) {
    require(mode <= cudaAddressModeBorder);
    return texture.normalised_coordinates || mode == cudaAddressModeBorder ? static_cast<Edge>(mode) : Edge::kClamp;
  });
  texture.border = std::bit_cast<decltype(texture.border)>(sampling.borderColor);
  texture.level_bias = sampling.mipmapLevelBias;
  texture.lowest_level = sampling.minMipmapLevelClamp;
  texture.highest_level = sampling.maxMipmapLevelClamp;
}

// CUDA 12's structure ends with these fields.
cudaResourceDesc copy_of(const cudaResourceDesc& resource) {
  cudaResourceDesc copy{.resType = resource.resType};
  std::memcpy(&copy.res, &resource.res, sizeof resource.res.pitch2D);
  return copy;
}

uint64_t create(Call& call, const Descriptor& descriptor, const TextureObject& object, const char* name) {
  memory::AddressSpace& memory = call.context.memory();
  const uint64_t address = memory.allocate({.bytes = abi::image_offset(descriptor.images.size()),
                                            .kind = memory::Kind::kConstant,
                                            .device = call.device(),
                                            .tenant = call.tenant(),
                                            .name = name,
                                            .call_site = device::current_call().site,
                                            .read_only = true});
  std::byte* storage = memory.resolve(address)->storage;
  std::memcpy(storage, &descriptor.texture, sizeof descriptor.texture);
  std::ranges::copy(std::as_bytes(std::span(descriptor.images)), storage + abi::image_offset(0));
  call.runtime.textures.add(std::make_shared<TextureObject>(object), address);
  return address;
}

}  // namespace

uint64_t create_texture(Call& call, const cudaResourceDesc& resource, const cudaTextureDesc& sampling, bool has_view) {
  if (has_view) throw Unsupported("resource views are not implemented");
  Descriptor descriptor = describe(call, resource);
  set_sampling(descriptor.texture, sampling, resource.resType);
  return create(call, descriptor, {call.tenant(), copy_of(resource), sampling}, "texture object");
}

uint64_t create_surface(Call& call, const cudaResourceDesc& resource) {
  require(resource.resType == cudaResourceTypeArray);
  return create(call, describe(call, resource), {call.tenant(), copy_of(resource)}, "surface object");
}

// Programs destroy an object as soon as they have launched the kernels that use it, so it outlasts those.
void destroy_texture(Call& call, uint64_t address) {
  if (address == 0) return;
  const device::TenantId owner = call.runtime.textures.remove(to_pointer(address))->tenant;
  const device::StreamRef aside = call.context.create_stream(owner, device::Stream::Kind::kNonBlocking);
  const engine::Lock lock = call.context.lock();
  std::vector<device::Dependency> users;
  for (device::Mark& mark : call.context.queues().work_on(owner)) users.push_back({std::move(mark)});
  call.context.queues().enqueue(
      aside, device::Marker{[&memory = call.context.memory(), address] { memory.free(address); }}, std::move(users));
}

TextureObject object_at(Call& call, uint64_t address) { return *call.runtime.textures.at(to_pointer(address)); }

size_t widest_linear_texture(Call& call, const cudaChannelFormatDesc& channels, int device) {
  static_cast<void>(call.device(device));
  format_of(channels);
  return limit(call, cudaDevAttrMaxTexture1DLinearWidth);
}

}  // namespace gridlock::api
