#include "device/limits.h"

#include <algorithm>

#include "device/context.h"
#include "gpu/attributes.h"
#include "support/numbers.h"

namespace gridlock::device {
namespace {

constexpr uint64_t kMostStackBytes = uint64_t{512} << 10;
constexpr uint64_t kStackUnit = 16;
constexpr uint64_t kMostL2FetchBytes = 128;
constexpr int kMostPersistingL2Attribute = 108;

uint64_t most_persisting_l2(const gpu::Gpu& gpu) { return *gpu::attribute(gpu, kMostPersistingL2Attribute); }

}  // namespace

// As an H100 reports them.
Limits default_limits(const gpu::Gpu& gpu) {
  return {{Limit::kStackBytes, 1024},   {Limit::kPrintfBytes, 8650752},
          {Limit::kHeapBytes, 8388608}, {Limit::kPendingLaunches, 2048},
          {Limit::kL2FetchBytes, 64},   {Limit::kPersistingL2Bytes, most_persisting_l2(gpu) * 3 / 10}};
}

uint64_t get_limit(Context& context, TenantId tenant, Limit limit) {
  const engine::Lock lock = context.lock();
  return context.tenant(tenant).state.limits.at(limit);
}

void set_limit(Context& context, TenantId tenant, Limit limit, uint64_t value) {
  if (limit == Limit::kStackBytes) {
    require(value <= kMostStackBytes);
    context.synchronize(tenant, BlockedCall::Reason::kImplicit);
  }
  const engine::Lock lock = context.lock();
  Tenant::State& state = context.tenant(tenant).state;
  switch (limit) {
    case Limit::kStackBytes:
      value = round_up(value, kStackUnit);
      break;
    case Limit::kPrintfBytes:
      require(!state.printf_ready);
      break;
    case Limit::kHeapBytes:
      require(!state.heap_ready);
      require(value <= context.gpu().memory_bytes, Refusal::kOutOfMemory);
      break;
    case Limit::kPendingLaunches:
      break;
    case Limit::kL2FetchBytes:
      require(value <= kMostL2FetchBytes);
      break;
    case Limit::kPersistingL2Bytes:
      value = std::min(value, most_persisting_l2(context.gpu()));
      break;
  }
  state.limits[limit] = value;
}

}  // namespace gridlock::device
