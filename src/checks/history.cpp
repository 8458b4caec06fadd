#include "checks/history.h"

#include <algorithm>
#include <span>

namespace gridlock::checks {
namespace {

constexpr size_t kPlaneBytes = History::kPageWords * sizeof(Stamp);
constexpr size_t kPlaneAlignment = 64;
// A quarter of what a stamp can count: `first_` stays below this, and the table below twice this.
constexpr uint32_t kManyRecords = (uint32_t{1} << (32 - kRecordShift)) / 4;
// So that collecting costs less than making the records did.
constexpr size_t kRecordsPerPlane = 64;

}  // namespace

History::Group& History::find_group(uint64_t number) {
  Group& group = groups_[number];
  recent_[number % recent_.size()] = {number, &group};
  return group;
}

Stamp* History::new_stamps() {
  auto* stamps = static_cast<Stamp*>(pool_->allocate(kPlaneBytes, kPlaneAlignment));
  std::uninitialized_fill_n(stamps, kPageWords, 0);
  return stamps_.emplace_back(stamps);
}

void History::split(Page& page) {
  page.split = true;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    const Stamp* whole = page.planes[0][slot];
    for (size_t byte = 1; whole != nullptr && byte < kWordBytes; ++byte)
      std::copy_n(whole, kPageWords, page.planes[byte][slot] = new_stamps());
  }
}

void History::forget() {
  first_ = mark_ = end();
  records_.clear();
  if (first_ >= kManyRecords) clear();
}

void History::clear() {
  for (Stamp* stamps : stamps_) pool_->deallocate(stamps, kPlaneBytes, kPlaneAlignment);
  stamps_.clear();
  groups_.clear();
  recent_ = {};
  records_.clear();
  first_ = mark_ = 1;
  collect_at_ = kFewRecords;
}

// Drops the records that no stamp refers to any more, and renumbers the others in order.
void History::collect() {
  const auto due = [&] { return std::min<size_t>(stamps_.size() * kRecordsPerPlane, 2 * kManyRecords); };
  if (records_.size() < due()) {
    collect_at_ = due();
    return;
  }
  // Entry 0 is for stamps that mean nothing.
  std::vector<uint32_t> numbers(records_.size() + 2);
  const auto entry_of = [below = first_ - 1](Stamp stamp) { return std::max(stamp >> kRecordShift, below) - below; };
  for (const Stamp* stamps : stamps_) {
    for (const Stamp stamp : std::span(stamps, kPageWords)) numbers[entry_of(stamp)] = 1;
  }
  numbers[0] = 0;
  uint32_t kept = 0;
  const uint32_t old_mark = mark_ - first_;
  for (uint32_t index = 0; index <= records_.size(); ++index) {
    if (index == old_mark) mark_ = first_ + kept;
    if (numbers[index + 1] == 0) continue;
    records_[kept] = records_[index];
    numbers[index + 1] = (first_ + kept++) << kRecordShift;
  }
  records_.resize(kept);
  for (Stamp* stamps : stamps_) {
    for (Stamp& stamp : std::span(stamps, kPageWords))
      stamp = numbers[entry_of(stamp)] | (stamp & (kWritesBit | kLaneBits));
  }
  collect_at_ = std::clamp<size_t>(kept + due(), kFewRecords, 2 * kManyRecords);
  if (kept > kManyRecords) clear();
}

}  // namespace gridlock::checks
