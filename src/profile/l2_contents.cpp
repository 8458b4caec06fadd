#include "profile/l2_contents.h"

#include <algorithm>
#include <utility>

namespace gridlock::profile {
namespace {

// An H100 keeps all of a working set up to 32 of its 50 MiB, and none of one over 46.
constexpr double kShortestLifetime = 0.64;
constexpr double kLongestLifetime = 0.92;

}  // namespace

void Touches::close(Touch& slot) {
  if (slot.read + slot.written != 0) closed_.push_back(slot);
  slot = {};
}

std::vector<Touch> Touches::take() {
  for (Touch& slot : open_) close(slot);
  return std::exchange(closed_, {});
}

uint64_t L2Contents::lifetime_of(uint64_t page) const {
  const double luck = (page * 157 % 256) / 256.0;
  return capacity_ * (kShortestLifetime + luck * (kLongestLifetime - kShortestLifetime));
}

// The first bytes that an epoch asks of a page, up to its size, are taken to be distinct. They hit if an earlier epoch
// used the page recently enough.
void L2Contents::touch(const Touch& touch, uint64_t epoch, L2Traffic& traffic) {
  traffic.read += touch.read;
  traffic.written += touch.written;
  if (capacity_ == 0) {
    traffic.missed_reads += touch.read;
    traffic.missed_writes += touch.written;
    return;
  }
  Page& page = pages_[touch.page];
  const uint64_t lifetime = lifetime_of(touch.page);
  if (page.epoch != epoch) {
    const bool is_new = page.epoch == 0;
    page = {epoch, clock_, clock_, 0, 0, !is_new && clock_ - page.first_use <= lifetime, is_new};
  } else if (clock_ - page.fetched > lifetime) {
    page = {epoch, page.first_use, clock_};
  }
  const uint64_t read = std::min(touch.read, kPageBytes - page.present);
  const uint64_t written = std::min(touch.written, kPageBytes - page.written);
  page.written += written;
  const uint32_t before = std::exchange(page.present, std::max<uint32_t>(page.present + read, page.written));
  clock_ += page.present - before;
  traffic.footprint += page.present - before;
  if (page.was_there) return;
  traffic.missed_reads += read;
  traffic.missed_writes += written;
  if (page.is_new) traffic.first_writes += written;
}

void L2Contents::touch_range(uint64_t address, uint64_t bytes, uint64_t epoch) {
  L2Traffic ignored;
  for (const uint64_t end = address + bytes; address < end; address = (address / kPageBytes + 1) * kPageBytes)
    touch({address / kPageBytes, std::min(end - address, kPageBytes - address % kPageBytes)}, epoch, ignored);
}

}  // namespace gridlock::profile
