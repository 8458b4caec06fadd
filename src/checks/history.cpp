#include "checks/history.h"

#include <algorithm>
#include <utility>

#include "checks/vectors.h"
#include "support/vectorised.h"

namespace gridlock::checks {
namespace {

// A quarter of what a stamp can count: `first_` stays below this, and the table below twice this.
constexpr uint32_t kManyRecords = (uint32_t{1} << (32 - kRecordShift)) / 4;
// So that collecting costs less than making the records did.
constexpr size_t kRecordsPerPlane = 64;

// Calls `visit(stamps, places, record)` for each record that a plane's stamps refer to, and stores what it leaves.
// Neighbours mostly share one. Stamps below `floor` are cleared.
[[gnu::always_inline]] inline void for_each_record(Stamp* plane, Stamp floor, auto visit) {
  for (size_t word = 0; word < History::kPageWords; word += kWarpSize) {
    auto stamps = Vector<Stamp>::from(plane + word);
    const Vector<Stamp> records{stamps.raw >> kRecordShift};
    stamps.set(~stamps.at_least(floor), 0);
    for (LaneMask left = stamps.at_least(floor); left != 0;) {
      const uint32_t record = plane[word + first_lane(left)] >> kRecordShift;
      const LaneMask alike = records.equal(record);
      left &= ~alike;
      visit(stamps, alike, record);
    }
    stamps.store(kAllLanes, plane + word);
  }
}

// The lowest from `first` on that the plane refers to, or `limit` if that is lower.
GRIDLOCK_VECTORISED uint32_t oldest_record(const Stamp* plane, uint32_t first, uint32_t limit) {
  Vector<Stamp>::Raw least(limit - first);
  // Those before `first` wrap round.
  for (size_t word = 0; word < History::kPageWords; word += kWarpSize)
    least = __builtin_elementwise_min(least, (Vector<Stamp>::from(plane + word).raw >> kRecordShift) - first);
  return first + __builtin_reduce_min(least);
}

GRIDLOCK_VECTORISED void mark_records(Stamp* plane, uint32_t first, uint32_t* numbers) {
  for_each_record(plane, first << kRecordShift,
                  [&](Vector<Stamp>&, LaneMask, uint32_t record)
                      __attribute__((always_inline)) { numbers[record - first] = 1; });
}

GRIDLOCK_VECTORISED void renumber(Stamp* plane, uint32_t first, const uint32_t* numbers) {
  for_each_record(plane, first << kRecordShift,
                  [&](Vector<Stamp>& stamps, LaneMask places, uint32_t record) __attribute__((always_inline)) {
                    Vector<Stamp> change{};
                    change.set(places, (record - numbers[record - first]) << kRecordShift);
                    stamps.raw -= change.raw;
                  });
}

}  // namespace

History::Group& History::find_group(uint64_t number) {
  Group& group = groups_[number];
  recent_[number % recent_.size()] = {number, &group};
  return group;
}

Stamp* History::new_stamps() { return stamps_.emplace_back(pool_->take()); }

void History::split(Page& page) {
  page.split = true;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    const Stamp* whole = page.planes[0][slot];
    for (size_t byte = 1; whole != nullptr && byte < kWordBytes; ++byte)
      std::copy_n(whole, kPageWords, page.planes[byte][slot] = new_stamps());
  }
}

void History::forget() {
  has_other_writes = false;
  marks_.fill(first_ = end_);
  first_era_ = ++era_;
  records_.clear();
  if (first_ >= kManyRecords) clear();
}

void History::clear() {
  for (Stamp* stamps : stamps_) pool_->give_back(stamps);
  stamps_.clear();
  groups_.clear();
  recent_ = {};
  records_.clear();
  has_other_writes = false;
  marks_.fill(first_ = end_ = 1);
  collect_at_ = few_;
}

// Drops records that no stamp refers to any more.
void History::collect() {
  const size_t due = std::min<size_t>(stamps_.size() * kRecordsPerPlane, 2 * kManyRecords);
  if (records_.size() < due) {
    collect_at_ = due;
    // Room that is never used costs nothing, but moving a large table would double it for a moment.
    if (records_.capacity() < 2 * due) records_.reserve(8 * due);
    return;
  }
  if (!try_to_drop_oldest(std::max(due, records_.size() / 2) * 3 / 4)) compact();
  collect_at_ = std::clamp<size_t>(records_.size() + due, few_, 2 * kManyRecords);
  if (records_.size() > kManyRecords) clear();
}

// Launches that go over the same memory again leave the oldest records unused, and those go without renumbering.
bool History::try_to_drop_oldest(size_t wanted) {
  uint32_t oldest = end_;
  for (const Stamp* plane : stamps_) {
    oldest = oldest_record(plane, first_, oldest);
    if (oldest - first_ < wanted) return false;
  }
  if (oldest >= kManyRecords || end_ - oldest > kManyRecords) return false;
  records_.erase(records_.begin(), records_.begin() + (oldest - first_));
  first_ = oldest;
  for (uint32_t& mark : marks_) mark = std::max(mark, first_);
  return true;
}

// Keeps the records in use, and numbers them in order from 1.
void History::compact() {
  std::vector<uint32_t> numbers(records_.size() + 1);
  for (Stamp* plane : stamps_) mark_records(plane, first_, numbers.data());
  uint32_t kept = 0;
  for (uint32_t index = 0; index < numbers.size(); ++index) {
    if (std::exchange(numbers[index], 1 + kept) != 0) records_[kept++] = records_[index];
  }
  for (uint32_t& mark : marks_) mark = numbers[mark - first_];
  for (Stamp* plane : stamps_) renumber(plane, first_, numbers.data());
  records_.resize(kept);
  first_ = 1;
  end_ = first_ + kept;
}

}  // namespace gridlock::checks
