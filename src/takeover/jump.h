#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "support/numbers.h"

namespace gridlock::takeover {

// A jump to any address: instructions that load the eight bytes after them, and leave every argument as it is.
#if defined(__x86_64__)
inline constexpr auto kJumpInstructions = std::to_array<uint8_t>({0xFF, 0x25, 0, 0, 0, 0});  // jmp *0(%rip)
// A few entry points are shorter than the jump, but padding follows each up to this boundary.
inline constexpr uint64_t kFunctionAlignment = 16;
#elif defined(__aarch64__)
inline constexpr auto kJumpInstructions = std::to_array<uint32_t>({0x58000050, 0xD61F0200});  // ldr x16, .+8; br x16
inline constexpr uint64_t kFunctionAlignment = 4;
#else
#error "gridlock runs on x86-64 and aarch64"
#endif

inline constexpr size_t kJumpSize = sizeof kJumpInstructions + sizeof(uint64_t);

constexpr bool has_room_for_jump(uint64_t function, uint64_t size) {
  return round_up(function + size, kFunctionAlignment) - function >= kJumpSize;
}

inline std::array<char, kJumpSize> jump_to(uint64_t target) {
  std::array<char, kJumpSize> code{};
  std::memcpy(code.data(), kJumpInstructions.data(), sizeof kJumpInstructions);
  std::memcpy(code.data() + sizeof kJumpInstructions, &target, sizeof target);
  return code;
}

}  // namespace gridlock::takeover
