#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace gridlock {

inline constexpr unsigned kWarpSize = 32;

// Bit n stands for lane n.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

template <class T>
using PerLane = std::array<T, kWarpSize>;

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr unsigned first_lane(LaneMask mask) { return std::countr_zero(mask); }

// `for (unsigned lane : EachLane{mask})` visits the set lanes, lowest first.
struct EachLane {
  LaneMask mask;

  [[nodiscard]] constexpr EachLane begin() const { return *this; }
  [[nodiscard]] static constexpr EachLane end() { return {0}; }
  constexpr unsigned operator*() const { return first_lane(mask); }
  constexpr void operator++() { mask &= mask - 1; }
  bool operator==(const EachLane&) const = default;
};

}  // namespace gridlock
