#include "services/texels.h"

#include <algorithm>

#include "services/accumulate.h"
#include "support/float_decoding.h"
#include "support/vectorised.h"

namespace gridlock::services {
namespace {

using Edge = abi::Texture::Edge;
using Kind = abi::TexelFormat::Kind;

constexpr double kHalfAndMore = 0.503;  // a tie rounds up, even after its texels were rounded to floats

GRIDLOCK_VECTORISED LaneMask lanes_outside(const PerLane<int64_t>& indices, uint64_t size) {
  uint64_t outside = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane)
    outside |= static_cast<uint64_t>(static_cast<uint64_t>(indices[lane]) >= size) << lane;
  return outside;
}

int64_t fold_inside(int64_t index, int64_t size, Edge edge) {
  if (edge == Edge::kClamp) return index < 0 ? 0 : size - 1;
  const int64_t period = edge == Edge::kWrap ? size : 2 * size;
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

GRIDLOCK_VECTORISED PerLane<uint64_t> addresses_of(const abi::Image& image, uint64_t bytes, const Indices& indices) {
  PerLane<uint64_t> addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = image.row(indices[1][lane], indices[2][lane]) + indices[0][lane] * bytes;
  return addresses;
}

// Leaves a texel's bytes in as many channels as they fill.
template <size_t Bytes>
void load(const Reader& memory, LaneMask lanes, const PerLane<uint64_t>& addresses, Texels& words) {
  for (const unsigned lane : EachLane{lanes}) {
    std::array<uint32_t, (Bytes + 3) / 4> stored{};
    memory.read(lane, addresses[lane], std::as_writable_bytes(std::span(stored)).template first<Bytes>(), 1);
    for (size_t word = 0; word < stored.size(); ++word) words[word][lane] = stored[word];
  }
}

GRIDLOCK_VECTORISED void decode(const abi::Texture& texture, Texels& texels) {
  const abi::TexelFormat format = texture.format;
  const unsigned bits = format.channel_bytes * 8;
  const bool is_signed = format.kind == Kind::kSigned;
  const auto most = static_cast<float>(low_bits(bits - (is_signed ? 1 : 0)));
  // The last channel first, since those before it still hold its bytes.
  for (unsigned channel = format.channels; bits < 32 && channel-- > 0;) {
    const PerLane<uint32_t> words = texels[channel * bits / 32];
    PerLane<uint32_t>& values = texels[channel];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t top = words[lane] << (32 - bits - channel * bits % 32);
      values[lane] = is_signed ? static_cast<int32_t>(top) >> (32 - bits) : top >> (32 - bits);
    }
    if (format.kind == Kind::kFloat) {
      for (uint32_t& value : values) value = result_bits(decode_float<kHalf>(value));
    } else if (texture.normalised_values) {
      for (uint32_t& value : values)
        value = result_bits(std::max(static_cast<float>(static_cast<int32_t>(value)) / most, -1.0F));
    }
  }
}

// A texel of no weight adds nothing, even if it is infinite.
GRIDLOCK_VECTORISED void add_weighted(PerLane<double>& __restrict sums, const PerLane<uint32_t>& values,
                                      const PerLane<int64_t>& steps) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double term = static_cast<double>(static_cast<int32_t>(steps[lane])) * as_single(values[lane]);
    sums[lane] += steps[lane] == 0 ? 0 : term;
  }
}

// Normalised integers are blended to 16 bits.
GRIDLOCK_VECTORISED Texels finish(const abi::Texture& texture, const std::array<PerLane<double>, 4>& sums) {
  const double most = low_bits(texture.format.kind == Kind::kSigned ? 15 : 16);
  const bool normalised = texture.normalised_values;
  Texels texels;
  for (size_t channel = 0; channel < texels.size(); ++channel) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const double mean = sums[channel][lane] / kSteps;
      texels[channel][lane] = result_bits(normalised ? std::floor(mean * most + kHalfAndMore) / most : mean);
    }
  }
  return texels;
}

}  // namespace

Texels read_texels(abi::WarpCall& call, LaneMask lanes, const abi::Texture& texture, const abi::Image& image,
                   unsigned dimensions, Indices indices) {
  LaneMask on_border = 0;
  for (size_t axis = 0; axis < dimensions; ++axis) {
    const LaneMask outside = lanes & lanes_outside(indices[axis], image.size[axis]);
    if (texture.edges[axis] == Edge::kBorder) on_border |= outside;
    for (const unsigned lane : EachLane{outside & ~on_border})
      indices[axis][lane] = fold_inside(indices[axis][lane], image.size[axis], texture.edges[axis]);
  }

  constexpr std::array kLoadByLogarithm{load<1>, load<2>, load<4>, load<8>, load<16>};
  const uint32_t bytes = texture.format.bytes();
  Texels texels{};
  kLoadByLogarithm.at(std::countr_zero(bytes))(Reader(call, abi::Space::kGlobal, image.address), lanes & ~on_border,
                                               addresses_of(image, bytes, indices), texels);
  decode(texture, texels);
  for (const unsigned lane : EachLane{on_border}) {
    for (size_t channel = 0; channel < texels.size(); ++channel) texels[channel][lane] = texture.border[channel];
  }
  return texels;
}

void Blend::add(const Texels& texels, const PerLane<int64_t>& steps) {
  for (size_t channel = 0; channel < sums_.size(); ++channel) add_weighted(sums_[channel], texels[channel], steps);
}

Texels Blend::result() const { return finish(texture_, sums_); }

}  // namespace gridlock::services
