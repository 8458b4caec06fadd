#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace gridlock {

// XXH3-128 as 32 hex digits. Where one piece ends and the next begins counts too.
std::string digest(std::span<const std::string_view> pieces);

inline std::string digest(std::initializer_list<std::string_view> pieces) {
  return digest(std::span(pieces.begin(), pieces.size()));
}

}  // namespace gridlock
