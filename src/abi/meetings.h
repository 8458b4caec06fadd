#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "abi/memory_model.h"
#include "abi/names.h"

namespace gridlock::abi {

// Are the members' accesses before this meeting ordered before those after it? One that only exchanges registers
// promises nothing about memory.
inline bool orders_memory(const Position& meeting) {
  const std::initializer_list<std::string_view> exchanges{"shfl", "vote", "match", "redux", "elect"};
  return std::ranges::none_of(exchanges, [&](std::string_view name) { return meeting.opcode.starts_with(name); });
}

// A block or a cluster runs on one CPU thread, so only wider scopes need the CPU's fence.
inline bool needs_cpu_fence(Access fence) { return fence.scope >= Scope::kGpu; }

}  // namespace gridlock::abi
