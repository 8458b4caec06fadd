#pragma once

#include <string_view>

namespace gridlock::binary {

// Numba and older toolkits call NVIDIA's device library for grid.sync(), and a link keeps no PTX of that.
[[nodiscard]] bool calls_grid_functions(std::string_view ptx);
// A module that has them.
[[nodiscard]] std::string_view grid_functions();

}  // namespace gridlock::binary
