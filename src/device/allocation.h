#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <set>

#include "device/context.h"

namespace gridlock::device {

// Device, managed or pinned memory. Zero bytes give address 0.
uint64_t allocate(Context& context, TenantId tenant, memory::Kind kind, uint64_t bytes, unsigned flags = 0);
void register_host_memory(Context& context, TenantId tenant, Range range, bool read_only, unsigned flags);
// Waits for the device, as CUDA does. Refuses an address that is not the start of an allocation of one of `kinds`, or
// 0.
void release(Context& context, uint64_t address, std::initializer_list<memory::Kind> kinds,
             Refusal otherwise = Refusal::kInvalidValue);

// The live allocation that holds `address`.
std::optional<memory::Allocation> allocation_at(Context& context, uint64_t address);
uint64_t free_bytes(Context& context, unsigned device);

// A source of stream-ordered allocations. It keeps no memory, only the figures. Guarded by the engine's lock.
struct Pool {
  unsigned device = 0;
  memory::Kind kind = memory::Kind::kDevice;
  uint64_t max_bytes = 0;    // 0: no limit of its own
  std::set<unsigned> peers;  // other devices that may reach its memory
  uint64_t used_bytes = 0;
  uint64_t most_used_bytes = 0;
  uint64_t most_reserved_bytes = 0;
  uint64_t release_threshold = 0;
  std::set<int> reuse_policies_off;  // hints, kept for the API
};
using PoolRef = std::shared_ptr<Pool>;

PoolRef default_pool(Context& context, unsigned device);
PoolRef current_pool(Context& context, unsigned device);
void set_current_pool(Context& context, unsigned device, PoolRef pool);
void set_pool_access(Context& context, const PoolRef& pool, unsigned from, bool allowed);

// Neither blocks. The memory exists at once, and until the stream reaches the release.
uint64_t allocate_from(Context& context, const PoolRef& pool, uint64_t bytes);
void release_in_stream(Context& context, const StreamRef& stream, uint64_t address);

// The memory of a graph's allocation node, whose address is the same in every launch. It exists for as long as a graph
// has the node, or the program has it from a launch and has not released it.
class GraphMemory {
 public:
  GraphMemory(Context& context, unsigned owner, uint64_t bytes, const std::set<unsigned>& peers);
  ~GraphMemory() { memory_.free(range.address); }
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;

  const unsigned device;
  const Range range;

 private:
  memory::AddressSpace& memory_;
};

// A launch has reached the node: the memory is the program's now, to release like any other.
void claim(Context& context, const std::shared_ptr<GraphMemory>& memory);

}  // namespace gridlock::device
