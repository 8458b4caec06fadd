#include "checks/stamp_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "memory/reservation.h"

namespace gridlock::checks {
namespace {

using memory::kHugePageBytes;

// With a cache line between them, so that the same word of each plane is not in the same set of the CPU's cache.
constexpr size_t kStride = StampPool::kPlaneStamps + 64 / sizeof(Stamp);

}  // namespace

Stamp* StampPool::take() {
  if (free_.empty()) grow();
  Stamp* plane = free_.back();
  free_.pop_back();
  std::fill_n(plane, kPlaneStamps, 0);
  return plane;
}

void StampPool::grow() {
  auto* chunk = static_cast<Stamp*>(std::aligned_alloc(kHugePageBytes, kHugePageBytes));
  if (chunk == nullptr) throw std::bad_alloc();
  // A small program pays only for the planes that it uses.
  if (!chunks_.empty()) madvise(chunk, kHugePageBytes, MADV_HUGEPAGE);
  chunks_.emplace_back(chunk);
  for (size_t index = kHugePageBytes / sizeof(Stamp) / kStride; index-- > 0;) free_.push_back(chunk + index * kStride);
}

}  // namespace gridlock::checks
