// Texture and surface objects.
#pragma once

#include "api/common/arrays.h"

namespace gridlock::api {

uint64_t create_texture(Call& call, const cudaResourceDesc& resource, const cudaTextureDesc& sampling, bool has_view);
uint64_t create_surface(Call& call, const cudaResourceDesc& resource);
void destroy_texture(Call& call, uint64_t address);
TextureObject object_at(Call& call, uint64_t address);
size_t widest_linear_texture(Call& call, const cudaChannelFormatDesc& channels, int device);

}  // namespace gridlock::api
