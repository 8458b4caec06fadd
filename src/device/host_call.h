#pragma once

#include <cstdint>

namespace gridlock::device {

// The number of a Tenant. Each GPU's first, its primary context, has the GPU's own number.
using TenantId = unsigned;

// One call of the API by the program.
struct HostCall {
  const char* name = "";       // "cudaMemcpy"
  const void* site = nullptr;  // the return address in the program's own code
};

// The call that this thread is in. An API sets it on entry.
inline HostCall& current_call() {
  thread_local HostCall call;
  return call;
}

// Addresses as a kernel sees them.
struct Range {
  uint64_t address = 0;
  uint64_t bytes = 0;

  [[nodiscard]] bool contains(uint64_t at) const { return at - address < bytes; }
};

}  // namespace gridlock::device
