// Reading textures, as the CUDA programming guide's "Texture Fetching" describes it.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "abi/service_variants.h"
#include "services/accumulate.h"
#include "services/family.h"
#include "services/texture_object.h"
#include "support/float_decoding.h"

namespace gridlock::services {
namespace {

using abi::TexelAccess;
using abi::WarpCall;
using Edge = abi::Texture::Edge;
using Kind = abi::TexelFormat::Kind;

using Texel = std::array<uint32_t, 4>;
using Index = std::array<int64_t, 3>;

// The hardware places a sample to 1/256 of a texel, and weighs texels in the same steps.
constexpr int64_t kSteps = 256;
constexpr double kNormalisedSteps = 1 << 21;  // a normalised coordinate is cut to these
constexpr double kHalfAndMore = 0.503;        // a tie rounds up, even after its texels were rounded to floats
constexpr double kFarthest = 1e18;

// Takes any number, and is no call into the C library.
int64_t floor_of(double number) {
  if (std::isnan(number)) return 0;
  const double bounded = std::clamp(number, -kFarthest, kFarthest);
  const auto whole = static_cast<int64_t>(bounded);
  return whole - (bounded < static_cast<double>(whole) ? 1 : 0);
}

int64_t to_steps(double texels) { return floor_of(texels * kSteps + 0.5); }

// Negative for the border.
int64_t inside(int64_t index, int64_t size, Edge edge) {
  if (index >= 0 && index < size) return index;
  if (edge == Edge::kBorder) return -1;
  if (edge == Edge::kClamp) return index < 0 ? 0 : size - 1;
  const int64_t period = edge == Edge::kWrap ? size : 2 * size;
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

uint32_t decode(const abi::Texture& texture, uint32_t code) {
  const unsigned bits = texture.format.channel_bytes * 8;
  if (texture.format.kind == Kind::kFloat) return bits == 32 ? code : result_bits(decode_float<kHalf>(code));
  const bool is_signed = texture.format.kind == Kind::kSigned;
  const int64_t value = is_signed ? sign_extend(code, bits) : code;
  if (!texture.normalised_values) return value;
  return result_bits(std::max(static_cast<float>(value) / static_cast<float>(low_bits(bits - is_signed)), -1.0F));
}

// Of the eight texels around a point, x first. The roundings are an H100's: whole steps that always add up to 1.
std::array<int64_t, 8> weights_of(const Index& fraction) {
  const auto part = [](int64_t weight, int64_t steps) { return (weight * steps + kSteps / 2) / kSteps; };
  const auto [x, y, z] = fraction;
  std::array<int64_t, 8> weights{};
  for (const size_t first : {0, 4}) {
    const int64_t slice = first == 0 ? kSteps - z : z;
    const int64_t right = part(slice, x);
    weights[first] = part(slice - right, kSteps - y);
    weights[first + 2] = slice - right - weights[first];
    weights[first + 3] = part(right, y);
    weights[first + 1] = right - weights[first + 3];
  }
  return weights;
}

class Blend {
 public:
  void add(const Texel& texel, int64_t steps) {
    for (size_t channel = 0; channel < sums_.size(); ++channel)
      sums_[channel] += 1.0 * steps * as_single(texel[channel]);
  }

  // Normalised integers are blended to 16 bits.
  [[nodiscard]] Texel result(const abi::Texture& texture) const {
    const double most = low_bits(texture.format.kind == Kind::kSigned ? 15 : 16);
    Texel texel;
    std::ranges::transform(sums_, texel.begin(), [&](double sum) {
      return result_bits(texture.normalised_values ? std::floor(sum / kSteps * most + kHalfAndMore) / most
                                                   : sum / kSteps);
    });
    return texel;
  }

 private:
  std::array<double, 4> sums_{};
};

// One lane's read.
class Fetch {
 public:
  Fetch(WarpCall& call, unsigned lane, TextureObject& object)
      : call_(call),
        lane_(lane),
        object_(object),
        texture_(object.select(lane)),
        access_(abi::from_variant<TexelAccess>(call.variant)),
        image_(object.image()),
        normalised_(texture_.normalised_coordinates && !access_.integer_coordinates) {
    for (size_t axis = 0; axis < point_.size(); ++axis) point_[axis] = number(abi::kCoordinates + axis);
    if (image_.size[2] == 1) return;
    const uint32_t faces = access_.cube ? abi::kCubeFaces : 1;
    slice_ = std::min<uint32_t>(call.values[abi::kLayer][lane], std::max(image_.size[2] / faces, 1U) - 1) * faces;
    if (access_.cube) project_on_cube();
  }

  Texel sample() {
    if (texture_.levels == 1) return sample_image();
    const double clamped = std::min(std::max<double>(wanted_level() + texture_.level_bias, texture_.lowest_level),
                                    static_cast<double>(texture_.highest_level));
    const int64_t level = std::clamp<int64_t>(to_steps(clamped), 0, (texture_.levels - 1) * kSteps);
    const int64_t fraction = level % kSteps;
    if (!texture_.blends_levels || fraction == 0) return sample_level((level + kSteps / 2) / kSteps);
    Blend blend;
    blend.add(sample_level(level / kSteps), kSteps - fraction);
    blend.add(sample_level(level / kSteps + 1), fraction);
    return blend.result(texture_);
  }

  // Counter-clockwise from the lower left.
  Texel gather() {
    const Index first = footprint().first;
    const auto at = [&](int right, int down) { return texel({first[0] + right, first[1] + down})[access_.channel]; };
    return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
  }

 private:
  // The first of the texels around the point, and how far the point lies towards the next on each axis.
  struct Footprint {
    Index first{};
    Index fraction{};
  };

  [[nodiscard]] int32_t integer(size_t operand) const { return static_cast<int32_t>(call_.values[operand][lane_]); }
  [[nodiscard]] double number(size_t operand) const {
    if (access_.integer_coordinates) return integer(operand);
    return as_single(call_.values[operand][lane_]);
  }

  void project_on_cube() {
    const auto [x, y, z] = point_;
    size_t major = 2;
    if (std::abs(y) > std::abs(z)) major = 1;
    if (std::abs(x) > std::abs(point_[major])) major = 0;
    const size_t face = 2 * major + (point_[major] < 0 ? 1 : 0);
    const std::array<double, 2> on_face[abi::kCubeFaces] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    const double distance = std::abs(point_[major]);
    point_ = {(on_face[face][0] / distance + 1) / 2, (on_face[face][1] / distance + 1) / 2};
    slice_ += face;
    normalised_ = true;
  }

  [[nodiscard]] double wanted_level() const {
    if (access_.level == TexelAccess::Level::kBase) return 0;
    if (access_.level == TexelAccess::Level::kGiven) return number(abi::kLevel);
    const auto length = [&](size_t first) {
      const auto texels = [&](size_t axis) { return number(first + axis) * image_.size[axis]; };
      return std::hypot(texels(0), texels(1), texels(2));
    };
    return std::log2(std::max(length(abi::kLevel), length(abi::kLevel + 3)));
  }

  [[nodiscard]] double in_texels(size_t axis) const {
    const double offset = integer(abi::kOffsets + axis);
    if (!normalised_) return point_[axis] + offset;
    return floor_of(point_[axis] * kNormalisedSteps) / kNormalisedSteps * image_.size[axis] + offset;
  }

  [[nodiscard]] Footprint footprint() const {
    Footprint around;
    for (size_t axis = 0; axis < access_.dimensions; ++axis) {
      const int64_t steps = to_steps(in_texels(axis) - 0.5);
      around.fraction[axis] = steps & (kSteps - 1);
      around.first[axis] = (steps - around.fraction[axis]) / kSteps;
    }
    return around;
  }

  Texel sample_level(unsigned level) {
    image_ = object_.image(level);
    return sample_image();
  }

  Texel sample_image() {
    if (texture_.blends_texels && !access_.integer_coordinates) return blend_texels();
    Index nearest{};
    for (size_t axis = 0; axis < access_.dimensions; ++axis) nearest[axis] = floor_of(in_texels(axis));
    return texel(nearest);
  }

  Texel blend_texels() {
    const auto [first, fraction] = footprint();
    const std::array<int64_t, 8> weights = weights_of(fraction);
    Blend blend;
    for (int corner = 0; corner < 1 << access_.dimensions; ++corner) {
      if (weights[corner] == 0) continue;
      blend.add(texel({first[0] + (corner & 1), first[1] + (corner >> 1 & 1), first[2] + (corner >> 2)}),
                weights[corner]);
    }
    return blend.result(texture_);
  }

  Texel texel(Index index) {
    for (size_t axis = 0; axis < access_.dimensions; ++axis) {
      index[axis] = inside(index[axis], image_.size[axis], texture_.edges[axis]);
      if (index[axis] < 0) return texture_.border;
    }
    const abi::TexelFormat format = texture_.format;
    const uint64_t address =
        image_.row(index[1], access_.dimensions == 3 ? index[2] : slice_) + index[0] * format.bytes();
    std::array<std::byte, sizeof(Texel)> stored{};
    call_.read(lane_, {abi::Space::kGlobal}, address, std::span(stored).first(format.bytes()), 1);
    Texel result{};
    for (size_t channel = 0; channel < format.channels; ++channel) {
      uint32_t code = 0;
      std::memcpy(&code, &stored[channel * format.channel_bytes], sizeof code);
      result[channel] = decode(texture_, code & low_bits(format.channel_bytes * 8));
    }
    return result;
  }

  WarpCall& call_;
  unsigned lane_;
  const TextureObject& object_;
  const abi::Texture& texture_;
  TexelAccess access_;
  abi::Image image_;
  bool normalised_;
  std::array<double, 3> point_{};
  uint32_t slice_ = 0;
};

template <Texel (Fetch::*kRead)()>
[[gnu::flatten]] void read_texels(WarpCall& call) {
  TextureObject object(call);
  for (const unsigned lane : EachLane{call.lanes}) {
    const Texel texel = (Fetch(call, lane, object).*kRead)();
    for (size_t channel = 0; channel < texel.size(); ++channel) call.values[channel][lane] = texel[channel];
  }
}

void query(WarpCall& call) {
  TextureObject object(call);
  for (const unsigned lane : EachLane{call.lanes}) {
    const abi::Texture& texture = object.select(lane);
    const auto size = object.image(std::min<uint64_t>(call.values[1][lane], texture.levels - 1)).size;
    // In the order of TextureQuery.
    const uint32_t answers[] = {size[0], size[1], size[2], texture.layered ? size[2] : 0, texture.levels};
    call.values[0][lane] = answers[call.variant];
  }
}

constexpr NamedService kServices[] = {
    {"texture.sample", read_texels<&Fetch::sample>},
    {"texture.gather", read_texels<&Fetch::gather>},
    {"texture.query", query},
};

}  // namespace

Family texture_services() { return kServices; }

}  // namespace gridlock::services
