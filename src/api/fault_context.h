// What the CPU's saved state says of a segmentation fault.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>

namespace gridlock::api {

#if defined(__x86_64__)

inline const char* faulting_instruction(const mcontext_t& machine) {
  return reinterpret_cast<const char*>(machine.gregs[REG_RIP]);
}

inline bool is_write_fault(const mcontext_t& machine) {
  constexpr greg_t kWrite = 1 << 1;
  return (machine.gregs[REG_ERR] & kWrite) != 0;
}

#else

inline const char* faulting_instruction(const mcontext_t& machine) { return reinterpret_cast<const char*>(machine.pc); }

// The syndrome register is one of a list of records.
inline bool is_write_fault(const mcontext_t& machine) {
  constexpr uint64_t kWrite = 1 << 6;
  for (const unsigned char* place = machine.__reserved;;) {
    const auto& record = *reinterpret_cast<const esr_context*>(place);
    if (record.head.size == 0) return false;
    if (record.head.magic == ESR_MAGIC) return (record.esr & kWrite) != 0;
    place += record.head.size;
  }
}

#endif

}  // namespace gridlock::api
