#include "device/virtual_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "device/allocation.h"

namespace gridlock::device {
namespace {

bool is_whole(uint64_t bytes) { return bytes > 0 && bytes % VirtualMemory::kGranularity == 0; }

std::byte* storage_at(const memory::Region& region, uint64_t address) {
  return region.storage + (address - region.address);
}

void map_pages(std::byte* storage, uint64_t bytes, int flags, int file, uint64_t offset) {
  require(mmap(storage, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED | MAP_NORESERVE, file, offset) != MAP_FAILED,
          Refusal::kOutOfMemory);
}

}  // namespace

uint64_t VirtualMemory::reserve(uint64_t bytes, uint64_t alignment) {
  require(is_whole(bytes) && std::popcount(alignment) <= 1);
  const std::lock_guard guard(mutex_);
  const memory::Region region = context_.memory().reserve(bytes, std::max(alignment, kGranularity));
  reserved_[region.address] = {region};
  return region.address;
}

void VirtualMemory::free(Range range) {
  const std::lock_guard guard(mutex_);
  const Reserved& reserved = reserved_at(range);
  require(range.bytes == reserved.region.bytes && reserved.mappings.empty());
  context_.memory().unreserve(reserved.region);
  reserved_.erase(range.address);
}

uint64_t VirtualMemory::create(unsigned device, uint64_t bytes, std::any properties) {
  require(is_whole(bytes));
  require(bytes <= free_bytes(context_, device), Refusal::kOutOfMemory);
  const std::lock_guard guard(mutex_);
  if (!file_) file_ = Descriptor(memfd_create("gridlock device memory", MFD_CLOEXEC));
  require(ftruncate(file_.number(), file_bytes_ + bytes) == 0, Refusal::kOutOfMemory);
  const uint64_t charge =
      context_.memory().allocate({.bytes = bytes, .device = device, .name = "a block from cuMemCreate"});
  blocks_[file_bytes_] = {device, bytes, charge, std::move(properties)};
  return std::exchange(file_bytes_, file_bytes_ + bytes);
}

void VirtualMemory::release(uint64_t block) {
  const std::lock_guard guard(mutex_);
  --block_at(block).references;
  drop_if_unused(block);
}

uint64_t VirtualMemory::retain_block_at(uint64_t address) {
  const std::lock_guard guard(mutex_);
  const uint64_t block = mapping_at(address).block;
  ++blocks_.at(block).references;
  return block;
}

std::any VirtualMemory::properties_of(uint64_t block) {
  const std::lock_guard guard(mutex_);
  return block_at(block).properties;
}

void VirtualMemory::map(Range range, uint64_t block) {
  const std::lock_guard guard(mutex_);
  Reserved& reserved = reserved_at(range);
  require(is_whole(range.bytes) && range.address % kGranularity == 0);
  require(range.bytes <= block_at(block).bytes, Refusal::kNotOnThisGpu);
  require(covering(reserved, range).empty());
  map_pages(storage_at(reserved.region, range.address), range.bytes, MAP_SHARED, file_.number(), block);
  reserved.mappings[range.address] = {range.bytes, block, current_call().site};
  ++block_at(block).mappings;
}

void VirtualMemory::unmap(Range range) {
  const std::lock_guard guard(mutex_);
  Reserved& reserved = reserved_at(range);
  const auto mappings = covering(reserved, range);
  for (const auto& [address, mapping] : mappings) {
    --blocks_.at(mapping.block).mappings;
    drop_if_unused(mapping.block);
  }
  reserved.mappings.erase(mappings.begin(), mappings.end());
  show(reserved);
  map_pages(storage_at(reserved.region, range.address), range.bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void VirtualMemory::set_access(Range range, unsigned device, Access access) {
  const std::lock_guard guard(mutex_);
  Reserved& reserved = reserved_at(range);
  const auto mappings = covering(reserved, range);
  uint64_t mapped = 0;
  for (const auto& [address, mapping] : mappings) mapped += mapping.bytes;
  require(mapped == range.bytes);
  for (auto& [address, mapping] : mappings) {
    mapping.access[device] = access;
    if (access == Access::kNone) mapping.access.erase(device);
  }
  show(reserved);
}

VirtualMemory::Access VirtualMemory::access_to(uint64_t address, unsigned device) {
  const std::lock_guard guard(mutex_);
  const Mapping& mapping = mapping_at(address);
  return mapping.access.contains(device) ? mapping.access.at(device) : Access::kNone;
}

VirtualMemory::Reserved& VirtualMemory::reserved_at(Range range) {
  const auto after = reserved_.upper_bound(range.address);
  require(after != reserved_.begin());
  Reserved& reserved = std::prev(after)->second;
  const uint64_t offset = range.address - reserved.region.address;
  require(offset < reserved.region.bytes && range.bytes > 0 && range.bytes <= reserved.region.bytes - offset);
  return reserved;
}

VirtualMemory::Mapping& VirtualMemory::mapping_at(uint64_t address) {
  Mappings& mappings = reserved_at({address, 1}).mappings;
  const auto after = mappings.upper_bound(address);
  require(after != mappings.begin() && address - std::prev(after)->first < std::prev(after)->second.bytes);
  return std::prev(after)->second;
}

VirtualMemory::Block& VirtualMemory::block_at(uint64_t block) {
  const auto entry = blocks_.find(block);
  require(entry != blocks_.end() && entry->second.references > 0);
  return entry->second;
}

// Refuses a range that holds only a part of some mapping.
std::ranges::subrange<VirtualMemory::Mappings::iterator> VirtualMemory::covering(Reserved& reserved, Range range) {
  const auto first_from = [&](uint64_t address) {
    const auto first = reserved.mappings.lower_bound(address);
    require(first == reserved.mappings.begin() || std::prev(first)->first + std::prev(first)->second.bytes <= address);
    return first;
  };
  return {first_from(range.address), first_from(range.address + range.bytes)};
}

void VirtualMemory::drop_if_unused(uint64_t block) {
  const Block& state = blocks_.at(block);
  if (state.references > 0 || state.mappings > 0) return;
  fallocate(file_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block, state.bytes);
  context_.memory().free(state.charge);
  blocks_.erase(block);
}

// Neighbours with the same access are one allocation, since a copy may run from one into the next.
void VirtualMemory::show(const Reserved& reserved) {
  std::vector<memory::AddressSpace::Window> windows;
  const Mapping* previous = nullptr;
  for (const auto& [address, mapping] : reserved.mappings) {
    if (mapping.access.empty()) continue;
    const Mapping* before = std::exchange(previous, &mapping);
    if (before != nullptr && before->access == mapping.access &&
        windows.back().allocation.address + windows.back().allocation.bytes == address) {
      windows.back().allocation.bytes += mapping.bytes;
      continue;
    }
    const unsigned home = blocks_.at(mapping.block).device;
    auto& window = windows.emplace_back();
    window.allocation = {.address = address,
                         .bytes = mapping.bytes,
                         .storage = storage_at(reserved.region, address),
                         .kind = memory::Kind::kMapped,
                         .device = mapping.access.contains(home) ? home : mapping.access.begin()->first,
                         .call_site = mapping.call_site,
                         .read_only = true};
    for (const auto& [device, access] : mapping.access) {
      window.peers.push_back(device);
      window.allocation.read_only &= access == Access::kRead;
    }
  }
  context_.memory().show(reserved.region, std::move(windows));
}

}  // namespace gridlock::device
