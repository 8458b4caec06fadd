#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gridlock {

// "1 block", "78 blocks"
inline std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

// Always exact: "113 KiB", "2 GiB", but "4080 bytes".
inline std::string size_text(uint64_t bytes) {
  const char* unit = nullptr;
  for (const char* larger : {" KiB", " MiB", " GiB", " TiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return unit == nullptr ? counted(bytes, "byte") : std::to_string(bytes) + unit;
}

}  // namespace gridlock
