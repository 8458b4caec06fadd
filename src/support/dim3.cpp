#include "support/dim3.h"

#include <fmt/core.h>

namespace gridlock {

std::string place_text(Dim3 place, Dim3 box) {
  if (box.z > 1) return fmt::format("({}, {}, {})", place.x, place.y, place.z);
  if (box.y > 1) return fmt::format("({}, {})", place.x, place.y);
  return std::to_string(place.x);
}

}  // namespace gridlock
