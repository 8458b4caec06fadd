#pragma once

#include <array>
#include <cfenv>
#include <cstdint>

namespace gridlock::services {

// Sets the thread's rounding mode while it lives. Arithmetic in the same function needs `#pragma STDC FENV_ACCESS ON`.
class RoundingScope {
 public:
  // `rounding` is an ir::Rounding.
  explicit RoundingScope(uint64_t rounding) {
    constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kModes.at(rounding));
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() { std::fesetround(before_); }

 private:
  int before_ = std::fegetround();
};

}  // namespace gridlock::services
