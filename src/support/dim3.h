#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace gridlock {

// The size of a grid, cluster or block, or a place in one.
struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  [[nodiscard]] constexpr uint64_t volume() const { return uint64_t{x} * y * z; }
  // The place numbered `index` in a box of this size; x varies fastest.
  [[nodiscard]] constexpr Dim3 place_of(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
  [[nodiscard]] constexpr uint64_t index_of(Dim3 place) const {
    return place.x + x * (place.y + uint64_t{y} * place.z);
  }

  auto operator<=>(const Dim3&) const = default;
};

// "7" in a one-dimensional box, else "(7, 2)" or "(7, 2, 1)".
std::string place_text(Dim3 place, Dim3 box);

}  // namespace gridlock
