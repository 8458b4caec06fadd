#include "device/allocation.h"

#include <algorithm>

namespace gridlock::device {
namespace {

using memory::Kind;

constexpr uint64_t kAlignment = 512;

uint64_t free_bytes_locked(Context& context, unsigned device) {
  uint64_t used = 0;
  for (const Kind kind : {Kind::kDevice, Kind::kVariable}) used += context.memory().bytes_in_use(device, kind);
  used -= std::min(used, context.device(device).bytes_being_freed);
  return context.gpu().memory_bytes - std::min(used, context.gpu().memory_bytes);
}

uint64_t allocate_locked(Context& context, TenantId tenant, Kind kind, uint64_t bytes, unsigned flags) {
  if (bytes == 0) return 0;
  const unsigned device = context.device_of(tenant);
  require(kind != Kind::kDevice || bytes <= free_bytes_locked(context, device), Refusal::kOutOfMemory);
  return context.memory().allocate({.bytes = bytes,
                                    .kind = kind,
                                    .device = device,
                                    .tenant = tenant,
                                    .call_site = current_call().site,
                                    .flags = flags},
                                   kAlignment);
}

memory::Allocation releasable(Context& context, uint64_t address, std::initializer_list<Kind> kinds,
                              Refusal otherwise) {
  const std::optional<memory::Allocation> allocation = allocation_at(context, address);
  require(allocation && allocation->address == address && allocation->name.empty() &&
              std::ranges::count(kinds, allocation->kind) > 0,
          otherwise);
  return *allocation;
}

// False if no pool has it.
bool leave_pool(Context& context, const memory::Allocation& allocation) {
  const auto entry = context.device(allocation.device).pooled.extract(allocation.address);
  if (entry) entry.mapped()->used_bytes -= allocation.bytes;
  return !entry.empty();
}

}  // namespace

uint64_t allocate(Context& context, TenantId tenant, Kind kind, uint64_t bytes, unsigned flags) {
  const engine::Lock lock = context.lock();
  return allocate_locked(context, tenant, kind, bytes, flags);
}

void register_host_memory(Context& context, TenantId tenant, Range range, bool read_only, unsigned flags) {
  require(range.address != 0 && range.bytes > 0 && !context.memory().owns(range.address));
  const engine::Lock lock = context.lock();
  require(!context.memory().overlaps_live(range.address, range.bytes), Refusal::kAlreadyRegistered);
  context.memory().allocate({.address = range.address,
                             .bytes = range.bytes,
                             .kind = Kind::kRegistered,
                             .device = context.device_of(tenant),
                             .tenant = tenant,
                             .call_site = current_call().site,
                             .read_only = read_only,
                             .flags = flags});
}

void release(Context& context, uint64_t address, std::initializer_list<Kind> kinds, Refusal otherwise) {
  if (address == 0) return;
  const memory::Allocation allocation = releasable(context, address, kinds, otherwise);
  engine::Lock lock = context.lock();
  if (!leave_pool(context, allocation)) {
    context.wait(lock, allocation.tenant,
                 {.reason = BlockedCall::Reason::kImplicit, .waits_for = context.queues().work_on(allocation.tenant)});
  }
  if (context.device(allocation.device).from_graphs.erase(address) > 0) return;
  lock.unlock();
  require(context.memory().free(address), otherwise);
}

std::optional<memory::Allocation> allocation_at(Context& context, uint64_t address) {
  std::optional<memory::Allocation> allocation = context.memory().nearest(address);
  return allocation && !allocation->freed && allocation->contains(address) ? allocation : std::nullopt;
}

uint64_t free_bytes(Context& context, unsigned device) {
  const engine::Lock lock = context.lock();
  return free_bytes_locked(context, device);
}

PoolRef default_pool(Context& context, unsigned device) {
  const engine::Lock lock = context.lock();
  PoolRef& pool = context.device(device).default_pool;
  if (!pool) pool = std::make_shared<Pool>(Pool{.device = device});
  return pool;
}

PoolRef current_pool(Context& context, unsigned device) {
  const PoolRef fallback = default_pool(context, device);
  const engine::Lock lock = context.lock();
  const PoolRef& chosen = context.device(device).current_pool;
  return chosen ? chosen : fallback;
}

void set_current_pool(Context& context, unsigned device, PoolRef pool) {
  require(pool->device == device);
  const engine::Lock lock = context.lock();
  context.device(device).current_pool = std::move(pool);
}

void set_pool_access(Context& context, const PoolRef& pool, unsigned from, bool allowed) {
  require(from < context.options().devices && (allowed || from != pool->device), Refusal::kInvalidDevice);
  const engine::Lock lock = context.lock();
  if (allowed) {
    pool->peers.insert(from);
  } else {
    pool->peers.erase(from);
  }
  for (const auto& [address, owner] : context.device(pool->device).pooled) {
    if (owner == pool) context.memory().share(address, from, allowed);
  }
}

uint64_t allocate_from(Context& context, const PoolRef& pool, uint64_t bytes) {
  if (bytes == 0) return 0;
  const engine::Lock lock = context.lock();
  require(pool->max_bytes == 0 || bytes <= pool->max_bytes - pool->used_bytes, Refusal::kOutOfMemory);
  const uint64_t address = allocate_locked(context, pool->device, pool->kind, bytes, 0);
  for (const unsigned peer : pool->peers) context.memory().share(address, peer, true);
  context.device(pool->device).pooled[address] = pool;
  pool->used_bytes += bytes;
  pool->most_used_bytes = std::max(pool->most_used_bytes, pool->used_bytes);
  pool->most_reserved_bytes = std::max(pool->most_reserved_bytes, pool->used_bytes);
  return address;
}

void release_in_stream(Context& context, const StreamRef& stream, uint64_t address) {
  const memory::Allocation allocation =
      releasable(context, address, {Kind::kDevice, Kind::kManaged, Kind::kPinned}, Refusal::kInvalidValue);
  const engine::Lock lock = context.lock();
  if (const auto claimed = context.device(allocation.device).from_graphs.extract(address)) {
    context.queues().enqueue(stream, Marker{[kept_until_then = claimed.mapped()] {}});
    return;
  }
  leave_pool(context, allocation);
  // Later allocations in the stream would reuse these bytes, so they count as free from now on.
  uint64_t& being_freed = context.device(allocation.device).bytes_being_freed;
  const uint64_t bytes = allocation.kind == Kind::kDevice ? allocation.bytes : 0;
  being_freed += bytes;
  context.queues().enqueue(stream, Marker{[&context, &being_freed, address, bytes] {
                             being_freed -= std::min(being_freed, bytes);
                             context.memory().free(address);
                           }});
}

GraphMemory::GraphMemory(Context& context, unsigned owner, uint64_t bytes, const std::set<unsigned>& peers)
    : device(owner), range{allocate(context, owner, Kind::kDevice, bytes), bytes}, memory_(context.memory()) {
  for (const unsigned peer : peers) memory_.share(range.address, peer, true);
}

void claim(Context& context, const std::shared_ptr<GraphMemory>& memory) {
  const engine::Lock lock = context.lock();
  context.device(memory->device).from_graphs[memory->range.address] = memory;
}

}  // namespace gridlock::device
