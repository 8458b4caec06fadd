#include "memory/address_space.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <new>

#include "support/numbers.h"

namespace gridlock::memory {
namespace {

constexpr size_t kFreedRemembered = 16384;
constexpr uint64_t kSmallestGap = uint64_t{64} << 10;
constexpr uint64_t kLargestGap = uint64_t{256} << 20;
constexpr uint64_t kHardwarePageBytes = uint64_t{2} << 20;

// An overrun by up to the allocation's own size lands in this gap, not in a neighbour.
uint64_t gap_after(uint64_t bytes) { return std::clamp(2 * bytes, kSmallestGap, kLargestGap); }

uint64_t distance(const Allocation& allocation, uint64_t address) {
  if (allocation.contains(address)) return 0;
  return address < allocation.address ? allocation.address - address
                                      : address - (allocation.address + allocation.bytes) + 1;
}

// The entry that starts at `address`, or else the last one before it.
const Allocation* at_or_before(const std::map<uint64_t, Allocation>& table, uint64_t address) {
  const auto after = table.upper_bound(address);
  return after == table.begin() ? nullptr : &std::prev(after)->second;
}

const Allocation* after(const std::map<uint64_t, Allocation>& table, uint64_t address) {
  const auto entry = table.upper_bound(address);
  return entry == table.end() ? nullptr : &entry->second;
}

Region region_of(const Allocation& allocation) {
  return {allocation.address, allocation.bytes, allocation.storage, !allocation.read_only, allocation.host_visible()};
}

}  // namespace

uint64_t AddressSpace::allocate(Allocation wanted, uint64_t alignment) {
  if (wanted.bytes >= Reservation::kMostBytes) throw std::bad_alloc();
  const std::unique_lock lock(mutex_);
  for (;;) {
    try {
      place(wanted, std::max(alignment, kStorageAlignment));
      break;
    } catch (const std::bad_alloc&) {
      if (freed_order_.empty()) throw;
      for (size_t count = divide_up(freed_order_.size(), 2); count > 0; --count) forget_oldest_freed();
    }
  }
  const uint64_t address = wanted.address;
  insert(std::move(wanted));
  return address;
}

void AddressSpace::insert(Allocation allocation) {
  bytes_in_use_[{allocation.device, allocation.kind}] += allocation.bytes;
  if (allocation.kind == Kind::kHeap) heap_bytes_[allocation.tenant] += allocation.bytes;
  host_visible_count_ += allocation.host_visible() ? 1 : 0;
  const uint64_t address = allocation.address;
  live_.emplace(address, std::move(allocation));
}

Region AddressSpace::reserve(uint64_t bytes, uint64_t alignment) {
  if (bytes >= Reservation::kMostBytes) throw std::bad_alloc();
  const std::unique_lock lock(mutex_);
  std::byte* storage = storage_.take_pages(bytes, kHugePageBytes);
  return {device_addresses_.take(bytes + gap_after(bytes), alignment), bytes, storage};
}

void AddressSpace::unreserve(const Region& reserved) {
  const std::unique_lock lock(mutex_);
  storage_.forget_pages(reserved.storage);
  device_addresses_.give_back(reserved.address);
}

void AddressSpace::show(const Region& reserved, std::vector<Window> windows) {
  const std::unique_lock lock(mutex_);
  for (auto next = live_.lower_bound(reserved.address);
       next != live_.end() && next->first - reserved.address < reserved.bytes;)
    retire(next++);
  for (Window& window : windows) {
    for (const unsigned peer : window.peers) shared_.emplace(window.allocation.address, peer);
    insert(std::move(window.allocation));
  }
}

void AddressSpace::place(Allocation& allocation, uint64_t alignment) {
  if (allocation.kind == Kind::kRegistered) {
    allocation.storage = reinterpret_cast<std::byte*>(allocation.address);
  } else if (allocation.host_visible()) {
    allocation.storage = storage_.take_pages(allocation.bytes, alignment);
    allocation.address = reinterpret_cast<uint64_t>(allocation.storage);
  } else {
    allocation.address = device_addresses_.take(allocation.bytes + gap_after(allocation.bytes), alignment);
    try {
      allocation.storage = storage_.take(allocation.bytes);
    } catch (const std::bad_alloc&) {
      device_addresses_.give_back(allocation.address);
      throw;
    }
  }
}

bool AddressSpace::free(uint64_t address) {
  const std::unique_lock lock(mutex_);
  const auto entry = live_.find(address);
  if (entry == live_.end()) return false;
  retire(entry);
  return true;
}

void AddressSpace::reset(unsigned tenant) {
  const std::unique_lock lock(mutex_);
  for (auto next = live_.begin(); next != live_.end();) {
    const auto entry = next++;
    if (entry->second.tenant == tenant && entry->second.name.empty() && entry->second.kind != Kind::kMapped)
      retire(entry);
  }
  std::erase_if(peers_, [&](const auto& pair) { return pair.first == tenant || pair.second == tenant; });
}

void AddressSpace::retire(Table::iterator entry) {
  auto node = live_.extract(entry);
  Allocation& allocation = node.mapped();
  bytes_in_use_[{allocation.device, allocation.kind}] -= allocation.bytes;
  if (allocation.kind == Kind::kHeap) heap_bytes_[allocation.tenant] -= allocation.bytes;
  host_visible_count_ -= allocation.host_visible() ? 1 : 0;
  shared_.erase(shared_.lower_bound({allocation.address, 0}), shared_.lower_bound({allocation.address + 1, 0}));
  // The program may use these addresses for anything now.
  if (allocation.kind == Kind::kRegistered || allocation.kind == Kind::kMapped) return;

  if (allocation.host_visible()) {
    storage_.discard_pages(allocation.storage);
  } else {
    storage_.release(allocation.storage, allocation.bytes);
  }
  allocation.freed = true;
  freed_order_.push_back(allocation.address);
  freed_.insert(std::move(node));
  if (freed_order_.size() > kFreedRemembered) forget_oldest_freed();
}

void AddressSpace::forget_oldest_freed() {
  const auto node = freed_.extract(freed_order_.front());
  freed_order_.pop_front();
  if (node.mapped().host_visible()) {
    storage_.forget_pages(node.mapped().storage);
  } else {
    device_addresses_.give_back(node.key());
  }
}

const Allocation* AddressSpace::live_at(uint64_t address) const {
  const Allocation* allocation = at_or_before(live_, address);
  return allocation != nullptr && allocation->contains(address) ? allocation : nullptr;
}

std::optional<Region> AddressSpace::resolve(uint64_t address, unsigned from_device) const {
  const std::shared_lock lock(mutex_);
  const Allocation* allocation = live_at(address);
  if (allocation == nullptr) return std::nullopt;
  const bool reachable = allocation->device == from_device || allocation->host_visible() ||
                         peers_.contains({from_device, allocation->device}) ||
                         shared_.contains({allocation->address, from_device});
  return reachable ? std::optional(region_of(*allocation)) : std::nullopt;
}

std::optional<Region> AddressSpace::resolve(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const Allocation* allocation = live_at(address);
  return allocation != nullptr ? std::optional(region_of(*allocation)) : std::nullopt;
}

std::optional<Allocation> AddressSpace::nearest(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const Allocation* best = nullptr;
  for (const Allocation* candidate :
       {at_or_before(live_, address), after(live_, address), at_or_before(freed_, address), after(freed_, address)}) {
    if (candidate == nullptr) continue;
    // The program's own memory lies right beside registered memory, and has nothing to do with it.
    const uint64_t reach =
        candidate->kind == Kind::kRegistered ? kPageBytes : std::max(gap_after(candidate->bytes), kHardwarePageBytes);
    if (distance(*candidate, address) > reach) continue;
    if (best == nullptr || distance(*candidate, address) < distance(*best, address)) best = candidate;
  }
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

bool AddressSpace::mapped_on_hardware(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const Allocation* allocation = at_or_before(live_, address);
  if (allocation == nullptr) return false;
  const uint64_t page = allocation->kind == Kind::kRegistered ? kPageBytes : kHardwarePageBytes;
  return address - allocation->address < round_up(allocation->bytes, page);
}

bool AddressSpace::overlaps_live(uint64_t address, uint64_t bytes) const {
  const std::shared_lock lock(mutex_);
  const Allocation* next = after(live_, address);
  return live_at(address) != nullptr || (next != nullptr && next->address - address < bytes);
}

std::vector<Allocation> AddressSpace::live() const {
  const std::shared_lock lock(mutex_);
  std::vector<Allocation> all;
  all.reserve(live_.size());
  for (const auto& [address, allocation] : live_) all.push_back(allocation);
  return all;
}

bool AddressSpace::any_host_visible() const {
  const std::shared_lock lock(mutex_);
  return host_visible_count_ > 0;
}

uint64_t AddressSpace::bytes_in_use(unsigned device, Kind kind) const {
  const std::shared_lock lock(mutex_);
  const auto entry = bytes_in_use_.find({device, kind});
  return entry == bytes_in_use_.end() ? 0 : entry->second;
}

uint64_t AddressSpace::heap_bytes(unsigned tenant) const {
  const std::shared_lock lock(mutex_);
  const auto entry = heap_bytes_.find(tenant);
  return entry == heap_bytes_.end() ? 0 : entry->second;
}

bool AddressSpace::set_peer_access(unsigned from, unsigned owner, bool allowed) {
  const std::unique_lock lock(mutex_);
  return allowed ? peers_.emplace(from, owner).second : peers_.erase({from, owner}) > 0;
}

void AddressSpace::share(uint64_t address, unsigned from, bool allowed) {
  const std::unique_lock lock(mutex_);
  if (allowed) {
    shared_.emplace(address, from);
  } else {
    shared_.erase({address, from});
  }
}

}  // namespace gridlock::memory
