// Reading textures, as the CUDA programming guide's "Texture Fetching" describes it.
#include <algorithm>
#include <cmath>

#include "abi/service_variants.h"
#include "services/accumulate.h"
#include "services/family.h"
#include "services/texels.h"
#include "services/texture_object.h"
#include "support/vectorised.h"

namespace gridlock::services {
namespace {

using abi::TexelAccess;
using abi::WarpCall;

constexpr double kNormalisedSteps = 1 << 21;  // a normalised coordinate is cut to these
constexpr double kFarthest = 1e18;

// Takes any number.
[[gnu::always_inline]] inline int64_t floor_of(double number) {
  return static_cast<int64_t>(std::floor(std::isnan(number) ? 0 : std::clamp(number, -kFarthest, kFarthest)));
}

[[gnu::always_inline]] inline int64_t to_steps(double texels) { return floor_of(texels * kSteps + 0.5); }

GRIDLOCK_VECTORISED PerLane<double> to_numbers(const PerLane<uint64_t>& operand, bool are_integers) {
  PerLane<double> numbers;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    numbers[lane] = are_integers ? static_cast<double>(static_cast<int32_t>(operand[lane])) : as_single(operand[lane]);
  }
  return numbers;
}

// The texel that each point lies in or, `for_blending`, its place in steps among the texels' centres. `extent` is the
// image's if the coordinates are normalised, and else 0.
GRIDLOCK_VECTORISED PerLane<int64_t> locate(const PerLane<double>& coordinates, const PerLane<uint64_t>& offsets,
                                            double extent, bool for_blending) {
  PerLane<double> texels = coordinates;
  if (extent != 0) {
    for (double& at : texels) at = static_cast<double>(floor_of(at * kNormalisedSteps)) / kNormalisedSteps * extent;
  }
  PerLane<int64_t> places;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double at = texels[lane] + static_cast<int32_t>(offsets[lane]);
    places[lane] = for_blending ? to_steps(at - 0.5) : floor_of(at);
  }
  return places;
}

// Of the eight texels around a point, x first. The roundings are an H100's: whole steps that always add up to 1.
GRIDLOCK_VECTORISED PerLane<int64_t> weights_of(const Indices& fraction, unsigned corner) {
  const auto part = [](int32_t weight, int32_t steps) {
    return (weight * steps + int32_t{kSteps} / 2) / int32_t{kSteps};
  };
  PerLane<int64_t> weights;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const int32_t y = fraction[1][lane];
    const int32_t slice = (corner & 4) != 0 ? fraction[2][lane] : kSteps - fraction[2][lane];
    const int32_t right = part(slice, fraction[0][lane]);
    const int32_t side = (corner & 1) != 0 ? right : slice - right;
    const int32_t lower = (corner & 1) != 0 ? part(side, y) : side - part(side, kSteps - y);
    weights[lane] = (corner & 2) != 0 ? lower : side - lower;
  }
  return weights;
}

LaneMask lanes_like_first(const auto& values, LaneMask lanes) {
  LaneMask same = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    same |= values[lane] == values[first_lane(lanes)] ? lane_bit(lane) : 0;
  return same & lanes;
}

void copy_lanes(const Texels& from, LaneMask lanes, auto& to) {
  for (size_t channel = 0; channel < from.size(); ++channel) {
    if (lanes == kAllLanes) std::ranges::copy(from[channel], to[channel].begin());
    for (const unsigned lane : EachLane{lanes == kAllLanes ? 0 : lanes}) to[channel][lane] = from[channel][lane];
  }
}

// The read of some lanes that name the same texture.
class Fetch {
 public:
  Fetch(WarpCall& call, LaneMask lanes)
      : call_(call),
        lanes_(lanes),
        object_(call),
        texture_(object_.select(first_lane(lanes))),
        access_(abi::from_variant<TexelAccess>(call.variant)),
        normalised_(texture_.normalised_coordinates && !access_.integer_coordinates) {
    for (size_t axis = 0; axis < (access_.cube ? point_.size() : access_.dimensions); ++axis)
      point_[axis] = numbers(abi::kCoordinates + axis);
    const uint32_t slices = object_.image().size[2];
    if (slices == 1) return;
    const uint32_t faces = access_.cube ? abi::kCubeFaces : 1;
    for (const unsigned lane : EachLane{lanes}) {
      slices_[lane] = std::min<uint32_t>(call.values[abi::kLayer][lane], std::max(slices / faces, 1U) - 1) * faces;
      if (access_.cube) project_on_cube(lane);
    }
  }

  Texels sample() {
    if (texture_.levels == 1) return sample_image(object_.image(), lanes_);
    const PerLane<double> wanted = wanted_levels();
    PerLane<int64_t> nearest{};
    std::array<PerLane<int64_t>, 2> levels{};
    std::array<PerLane<int64_t>, 2> weights{};
    LaneMask between = 0;
    for (const unsigned lane : EachLane{lanes_}) {
      const double clamped = std::min(std::max<double>(wanted[lane] + texture_.level_bias, texture_.lowest_level),
                                      static_cast<double>(texture_.highest_level));
      const int64_t steps = std::clamp<int64_t>(to_steps(clamped), 0, (texture_.levels - 1) * kSteps);
      nearest[lane] = (steps + kSteps / 2) / kSteps;
      levels[0][lane] = steps / kSteps;
      levels[1][lane] = steps / kSteps + 1;
      weights[0][lane] = kSteps - steps % kSteps;
      weights[1][lane] = steps % kSteps;
      if (texture_.blends_levels && steps % kSteps != 0) between |= lane_bit(lane);
    }
    Texels texels = sample_levels(nearest, lanes_ & ~between);
    Blend blend(texture_);
    for (const size_t side : {0, 1}) blend.add(sample_levels(levels[side], between), weights[side]);
    copy_lanes(blend.result(), between, texels);
    return texels;
  }

  // Counter-clockwise from the lower left.
  Texels gather() {
    const abi::Image image = object_.image();
    const Indices first = footprint(image).first;
    const auto at = [&](unsigned corner) { return read_corner(image, lanes_, first, corner)[access_.channel]; };
    return {at(2), at(3), at(1), at(0)};
  }

 private:
  // The first of the texels around the point, and how far the point lies towards the next on each axis.
  struct Footprint {
    Indices first;
    Indices fraction{};
  };

  [[nodiscard]] PerLane<double> numbers(size_t operand) const {
    return to_numbers(call_.values[operand], access_.integer_coordinates);
  }

  void project_on_cube(unsigned lane) {
    const std::array direction{point_[0][lane], point_[1][lane], point_[2][lane]};
    const auto [x, y, z] = direction;
    size_t major = 2;
    if (std::abs(y) > std::abs(z)) major = 1;
    if (std::abs(x) > std::abs(direction[major])) major = 0;
    const size_t face = 2 * major + (direction[major] < 0 ? 1 : 0);
    const std::array<double, 2> on_face[abi::kCubeFaces] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    for (const size_t axis : {0, 1}) point_[axis][lane] = (on_face[face][axis] / std::abs(direction[major]) + 1) / 2;
    slices_[lane] += face;
    normalised_ = true;
  }

  [[nodiscard]] PerLane<double> wanted_levels() const {
    if (access_.level == TexelAccess::Level::kGiven) return numbers(abi::kLevel);
    PerLane<double> levels{};
    for (const unsigned lane : EachLane{access_.level == TexelAccess::Level::kBase ? 0 : lanes_}) {
      const auto length = [&](size_t first) {
        const auto texels = [&](size_t axis) {
          return 1.0 * as_single(call_.values[first + axis][lane]) * object_.image().size[axis];
        };
        return std::hypot(texels(0), texels(1), texels(2));
      };
      levels[lane] = std::log2(std::max(length(abi::kLevel), length(abi::kLevel + 3)));
    }
    return levels;
  }

  [[nodiscard]] Indices places(const abi::Image& image, bool for_blending) const {
    Indices found{{{}, {}, slices_}};
    for (size_t axis = 0; axis < access_.dimensions; ++axis) {
      found[axis] =
          locate(point_[axis], call_.values[abi::kOffsets + axis], normalised_ ? image.size[axis] : 0, for_blending);
    }
    return found;
  }

  [[nodiscard]] Footprint footprint(const abi::Image& image) const {
    Footprint around{places(image, true)};
    for (size_t axis = 0; axis < access_.dimensions; ++axis) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        around.fraction[axis][lane] = around.first[axis][lane] & (kSteps - 1);
        around.first[axis][lane] >>= std::countr_zero(uint64_t{kSteps});
      }
    }
    return around;
  }

  Texels read_corner(const abi::Image& image, LaneMask lanes, Indices indices, unsigned corner) {
    for (const unsigned axis : EachLane{corner}) {
      for (int64_t& index : indices[axis]) ++index;
    }
    return read_texels(call_, lanes, texture_, image, access_.dimensions, indices);
  }

  Texels sample_levels(const PerLane<int64_t>& levels, LaneMask lanes) {
    Texels texels{};
    for (LaneMask same = 0; lanes != 0; lanes &= ~same) {
      same = lanes_like_first(levels, lanes);
      copy_lanes(sample_image(object_.image(levels[first_lane(same)]), same), same, texels);
    }
    return texels;
  }

  Texels sample_image(const abi::Image& image, LaneMask lanes) {
    if (!texture_.blends_texels || access_.integer_coordinates)
      return read_texels(call_, lanes, texture_, image, access_.dimensions, places(image, false));
    const auto [first, fraction] = footprint(image);
    Blend blend(texture_);
    for (unsigned corner = 0; corner < 1U << access_.dimensions; ++corner) {
      const PerLane<int64_t> weights = weights_of(fraction, corner);
      LaneMask weighty = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) weighty |= weights[lane] != 0 ? lane_bit(lane) : 0;
      if ((weighty & lanes) != 0) blend.add(read_corner(image, weighty & lanes, first, corner), weights);
    }
    return blend.result();
  }

  WarpCall& call_;
  LaneMask lanes_;
  TextureObject object_;
  const abi::Texture& texture_;
  TexelAccess access_;
  bool normalised_;
  std::array<PerLane<double>, 3> point_;
  PerLane<int64_t> slices_{};
};

template <Texels (Fetch::*kRead)()>
void read_texture(WarpCall& call) {
  for (LaneMask left = call.lanes, same = 0; left != 0; left &= ~same) {
    same = lanes_like_first(call.values[abi::kObject], left);
    copy_lanes((Fetch(call, same).*kRead)(), same, call.values);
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
    {"texture.sample", read_texture<&Fetch::sample>},
    {"texture.gather", read_texture<&Fetch::gather>},
    {"texture.query", query},
};

}  // namespace

Family texture_services() { return kServices; }

}  // namespace gridlock::services
