#include "schedule/arrangement.h"

#include <algorithm>
#include <numeric>

namespace gridlock::schedule {

uint64_t Arrangement::rank(uint64_t number) const {
  switch (form) {
      // clang-format off
    case Form::kReversed: return ~number;
    case Form::kShuffled: return scramble(detail, number);
    case Form::kOneLast: return number == detail ? ~uint64_t{0} : number;
    default: return number;
      // clang-format on
  }
}

std::vector<uint32_t> Arrangement::first(uint32_t count) const {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::sort(numbers, {}, [this](uint32_t number) { return rank(number); });
  return numbers;
}

}  // namespace gridlock::schedule
