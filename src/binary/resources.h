#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace gridlock::binary {

// What a kernel's machine code takes from an SM.
struct Resources {
  uint32_t registers = 0;     // per thread
  uint32_t barriers = 0;      // the highest id + 1
  uint32_t shared_bytes = 0;  // static, without the kilobyte that the system reserves
  uint32_t frame_bytes = 0;   // local memory per thread
  bool estimated = false;     // `registers` comes from another architecture

  bool operator==(const Resources&) const = default;
};

// By the kernel's symbol.
using ResourceTable = std::map<std::string, Resources, std::less<>>;

}  // namespace gridlock::binary
