#include "memory/reservation.h"

#include <sys/mman.h>

#include <iterator>
#include <new>

#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::memory {
namespace {

uint64_t reserve(uint64_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    throw InputError("cannot reserve addresses for device memory: lift the limit on virtual memory (ulimit -v)");
  }
  madvise(start, bytes, MADV_DONTDUMP);
  return reinterpret_cast<uint64_t>(start);
}

}  // namespace

// The first part leaves room below it, so that an underrun stays in the reservation.
Reservation::Reservation() : start_(reserve(kBytes)), next_(start_ + kHugePageBytes) {}

Reservation::~Reservation() { munmap(reinterpret_cast<void*>(start_), kBytes); }

uint64_t Reservation::take(uint64_t bytes, uint64_t alignment) {
  for (const uint64_t from : {next_, start_ + kHugePageBytes}) {
    uint64_t address = round_up(from, alignment);
    auto next = taken_.upper_bound(from);
    if (next != taken_.begin()) --next;
    for (; next != taken_.end() && next->first < address + bytes; ++next) {
      address = std::max(address, round_up(next->second, alignment));
    }
    if (bytes <= kBytes && address + bytes <= start_ + kBytes) {
      next_ = address + bytes;
      taken_.emplace_hint(next, address, next_);
      return address;
    }
  }
  throw std::bad_alloc();
}

Reservation::Part Reservation::part_at(uint64_t address) const {
  const auto [start, end] = *std::prev(taken_.upper_bound(address));
  return {start, end - start};
}

}  // namespace gridlock::memory
