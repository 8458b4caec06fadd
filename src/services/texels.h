// Reading and blending the texels of one image, for all lanes at once.
#pragma once

#include <array>

#include "abi/texture.h"
#include "services/access.h"

namespace gridlock::services {

using Texels = std::array<PerLane<uint32_t>, 4>;  // by channel
using Indices = std::array<PerLane<int64_t>, 3>;  // by axis; below three dimensions, the last is the slice

// The hardware places a sample to 1/256 of a texel, and weighs texels in the same steps.
inline constexpr int64_t kSteps = 256;

// The first `dimensions` indices may lie beyond the edges.
Texels read_texels(abi::WarpCall& call, LaneMask lanes, const abi::Texture& texture, const abi::Image& image,
                   unsigned dimensions, Indices indices);

class Blend {
 public:
  explicit Blend(const abi::Texture& texture) : texture_(texture) {}

  void add(const Texels& texels, const PerLane<int64_t>& steps);
  [[nodiscard]] Texels result() const;

 private:
  const abi::Texture& texture_;
  std::array<PerLane<double>, 4> sums_{};
};

}  // namespace gridlock::services
