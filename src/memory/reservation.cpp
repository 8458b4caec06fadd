#include "memory/reservation.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <iterator>
#include <new>

#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::memory {
namespace {

constexpr uint64_t kLeastBytes = uint64_t{16} << 20;

// Under `ulimit -v`, the process's two reservations leave half of the addresses to the program.
uint64_t bytes_wanted() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min(Reservation::kMostBytes, limit.rlim_cur / 4 / kHugePageBytes * kHugePageBytes);
}

}  // namespace

// Some CPUs and emulators have fewer addresses, and so has a process under ThreadSanitizer.
Reservation::Reservation() : bytes_(bytes_wanted()) {
  void* start = nullptr;
  while ((start = mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) == MAP_FAILED) {
    bytes_ /= 2;
    if (bytes_ < kLeastBytes) {
      throw InputError("cannot reserve addresses for device memory: lift the limit on virtual memory (ulimit -v)");
    }
  }
  madvise(start, bytes_, MADV_DONTDUMP);
  start_ = reinterpret_cast<uint64_t>(start);
  next_ = start_ + kHugePageBytes;  // so that an underrun of the first part stays in the reservation
}

Reservation::~Reservation() { munmap(reinterpret_cast<void*>(start_), bytes_); }

uint64_t Reservation::take(uint64_t bytes, uint64_t alignment) {
  for (const uint64_t from : {next_, start_ + kHugePageBytes}) {
    uint64_t address = round_up(from, alignment);
    auto next = taken_.upper_bound(from);
    if (next != taken_.begin()) --next;
    for (; next != taken_.end() && next->first < address + bytes; ++next) {
      address = std::max(address, round_up(next->second, alignment));
    }
    if (bytes <= bytes_ && address + bytes <= start_ + bytes_) {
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
