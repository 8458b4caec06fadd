// CUDA arrays, which here are plain rows in device memory, and the objects that kernels read them through.
#pragma once

#include <vector>

#include "abi/texture.h"
#include "api/call.h"
#include "device/transfer.h"

namespace gridlock::api {

struct Array {
  device::TenantId tenant = 0;
  abi::TexelFormat format;
  abi::Image image;
  bool is_level = false;  // of a mipmapped array, which owns it
  // As the program gave them.
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;

  // Where a box starts, at byte `x` of a row. Refuses one that does not lie inside.
  [[nodiscard]] device::Place place(uint64_t x, uint64_t y, uint64_t z, device::Extent box) const;
};

struct MipmappedArray {
  device::TenantId tenant = 0;
  std::vector<std::shared_ptr<Array>> levels;
};

// What the program made a texture or surface object from.
struct TextureObject {
  device::TenantId tenant = 0;
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
};

inline std::shared_ptr<Array> array_at(cudaArray_const_t handle) { return Runtime::instance().arrays.at(handle); }

// Refuses channels that no texture can have.
abi::TexelFormat format_of(const cudaChannelFormatDesc& channels);

cudaArray_t create_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags);
cudaMipmappedArray_t create_mipmapped_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent,
                                            unsigned levels, unsigned flags);
cudaArray_t handle_of(Call& call, const std::shared_ptr<Array>& array);

// For the older copies, whose bytes run on from one row into the next, as they do in memory here.
inline void* bytes_of(cudaArray_const_t array, size_t x, size_t y) {
  return to_pointer(array_at(array)->place(x, y, 0, {}).address);
}

}  // namespace gridlock::api
