#pragma once

#include <cstdint>
#include <map>

#include "device/host_call.h"
#include "gpu/gpu.h"

namespace gridlock::device {

class Context;

enum class Limit : uint8_t {
  kStackBytes,
  kPrintfBytes,
  kHeapBytes,
  kPendingLaunches,
  kL2FetchBytes,
  kPersistingL2Bytes
};
using Limits = std::map<Limit, uint64_t>;

Limits default_limits(const gpu::Gpu& gpu);

uint64_t get_limit(Context& context, TenantId tenant, Limit limit);
// Setting the stack's size waits for the device.
void set_limit(Context& context, TenantId tenant, Limit limit, uint64_t value);

}  // namespace gridlock::device
