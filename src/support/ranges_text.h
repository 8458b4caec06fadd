#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock {

// "lane 3", "blocks 0-77, 80", and "..." after the first few runs.
inline std::string numbered(std::string_view noun, std::vector<uint64_t> numbers) {
  constexpr size_t kMostRuns = 4;
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::string text = std::string(noun) + (numbers.size() == 1 ? " " : "s ");
  for (size_t first = 0, runs = 0; first < numbers.size(); ++runs) {
    if (runs > 0) text += ", ";
    if (runs == kMostRuns) return text + "...";
    size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += std::to_string(numbers[first]);
    if (last > first) text += "-" + std::to_string(numbers[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace gridlock
