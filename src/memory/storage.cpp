#include "memory/storage.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "support/numbers.h"

namespace gridlock::memory {
namespace {

constexpr uint64_t kLargestSmallBlock = uint64_t{64} << 10;
constexpr uint64_t kSlabBytes = uint64_t{1} << 20;
constexpr uint64_t kGapBytes = uint64_t{64} << 10;

// Large blocks start at different offsets in their pages, so that equal indices fall into different cache sets.
constexpr uint64_t kStaggerStep = kPageBytes + kStorageAlignment;
constexpr unsigned kStaggerSteps = 16;

uint64_t size_class_of(uint64_t bytes) { return std::bit_ceil(std::max(bytes, kStorageAlignment)); }
uint64_t address_of(const std::byte* block) { return reinterpret_cast<uint64_t>(block); }

}  // namespace

std::byte* Storage::take(uint64_t bytes) {
  return bytes <= kLargestSmallBlock ? take_small(size_class_of(bytes)) : take_pages(bytes, kStorageAlignment);
}

void Storage::release(std::byte* block, uint64_t bytes) {
  if (bytes <= kLargestSmallBlock) {
    small_[size_class_of(bytes)].released.push_back(block);
    return;
  }
  discard_pages(block);
  forget_pages(block);
}

std::byte* Storage::take_small(uint64_t size_class) {
  SizeClass& blocks = small_[size_class];
  if (!blocks.released.empty()) {
    std::byte* block = blocks.released.back();
    blocks.released.pop_back();
    std::memset(block, 0, size_class);
    return block;
  }
  if (blocks.fresh_bytes == 0) {
    blocks.fresh = take_pages(kSlabBytes, kStorageAlignment);
    blocks.fresh_bytes = kSlabBytes;
  }
  blocks.fresh_bytes -= size_class;
  return std::exchange(blocks.fresh, blocks.fresh + size_class);
}

std::byte* Storage::take_pages(uint64_t bytes, uint64_t alignment) {
  const bool huge = bytes >= kHugePageBytes;
  const uint64_t page = std::max(alignment, huge ? kHugePageBytes : kPageBytes);
  const uint64_t offset =
      bytes > kLargestSmallBlock ? round_up(large_count_++ % kStaggerSteps * kStaggerStep, alignment) : 0;
  // The gap is mapped too: neighbours then merge into one mapping, and a process may only have 65,530.
  const uint64_t span = round_up(offset + bytes + kGapBytes, page);
  const uint64_t address = addresses_.take(span, page);
  auto* pages = reinterpret_cast<std::byte*>(address);
  if (mprotect(pages, span, PROT_READ | PROT_WRITE) != 0) {
    addresses_.give_back(address);
    throw std::bad_alloc();
  }
  if (huge) madvise(pages, span, MADV_HUGEPAGE);
  return pages + offset;
}

void Storage::discard_pages(std::byte* block) {
  const auto [address, bytes] = addresses_.part_at(address_of(block));
  madvise(reinterpret_cast<void*>(address), bytes, MADV_DONTNEED);
}

void Storage::forget_pages(std::byte* block) { addresses_.give_back(address_of(block)); }

}  // namespace gridlock::memory
