#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace gridlock::profile {

// The words of "ld.global.u32".
class Opcode {
 public:
  explicit Opcode(std::string_view text) {
    for (const std::string_view word : pieces_of(text, '.')) words_.push_back(trimmed(word));
    if (words_.empty()) words_.emplace_back();
  }

  [[nodiscard]] bool is(auto... names) const { return ((words_[0] == names) || ...); }
  // Any of them.
  [[nodiscard]] bool has(auto... modifiers) const { return ((std::ranges::count(words_, modifiers) > 0) || ...); }
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

  [[nodiscard]] bool is_half() const { return has("f16", "f16x2", "bf16", "bf16x2"); }
  [[nodiscard]] bool is_float() const { return has("f32", "f64") || is_half(); }
  [[nodiscard]] bool is_wide() const { return has("s64", "u64", "b64"); }
  [[nodiscard]] bool is_shared() const { return has("shared", "shared::cta", "shared::cluster"); }

 private:
  std::vector<std::string_view> words_;
};

}  // namespace gridlock::profile
