#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace gridlock {

// How many characters must be inserted, deleted or replaced to turn one text into the other. For "did you mean".
inline size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

inline std::string_view nearest_of(const auto& known, std::string_view word) {
  return *std::ranges::min_element(known, {}, [&](std::string_view other) { return edit_distance(word, other); });
}

}  // namespace gridlock
