#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "checks/record.h"
#include "checks/stamp_pool.h"

namespace gridlock::checks {

// Shadow memory: the accesses to each word that a later one may race with.
class History {
 public:
  static constexpr uint32_t kWordBytes = 4;
  static constexpr size_t kPageWords = StampPool::kPlaneStamps;
  static constexpr uint64_t kPageBytes = kPageWords * kWordBytes;

  enum Slot : uint8_t {
    kWrite,   // the last plain write
    kRecent,  // the last access of any other kind
    kOlder,   // of those that it does not follow, the one that is furthest from it
    kSlots,
  };
  // Where the latest records start that have something in common. Most stamps can be judged by these alone.
  enum Mark : uint8_t {
    kTask,   // since `mark_task`
    kBlock,  // by one block,
    kTime,   // with no synchronisation between them,
    kWarp,   // and by one warp
    kMarks,
  };
  // A stamp for each word of a page. Null until one is stored.
  using Plane = std::array<Stamp*, kSlots>;
  // Counts the calls of `mark_task` and `forget`.
  using Era = uint64_t;
  struct alignas(64) Page {
    std::array<Era, kSlots> stored_in{};     // most slots are too old to matter, and need not be loaded
    bool split = false;                      // if not, the first plane stands for all
    std::array<Plane, kWordBytes> planes{};  // for each byte of a word
  };
  // Stamps that are below `stamp`, or were stored before `era`, need no attention.
  struct Floor {
    Stamp stamp;
    Era era;
  };

  // Records are not collected while there are only `few`.
  History(StampPool& pool, size_t few) : pool_(&pool), few_(few), collect_at_(few) {}
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History() { clear(); }

  // Returns its stamp for lane 0. Earlier stamps and floors may change.
  [[gnu::always_inline]] Stamp add(const Record& record) {
    if (end_ - first_ >= collect_at_) collect();
    const Record* last = records_.empty() ? nullptr : &records_.back();
    const bool same_block = last != nullptr && last->task == record.task && last->block == record.block;
    const bool same_time = same_block && last->time == record.time && last->actor == kThreads;
    if (!same_block) marks_[kBlock] = end_;
    if (!same_time) marks_[kTime] = end_;
    if (!same_time || last->warp != record.warp) marks_[kWarp] = end_;
    // The turns of a loop share a record.
    uint32_t& number = latest_by_site_[record.site % latest_by_site_.size()];
    if (number < marks_[kWarp] || number >= end_ || records_[number - first_] != record) {
      number = end_++;
      records_.emplace_back() = record;
    }
    return number << kRecordShift | (record.writes ? kWritesBit : 0);
  }
  [[nodiscard]] const Record& record(Stamp stamp) const { return records_[(stamp >> kRecordShift) - first_]; }

  [[nodiscard]] bool empty() const { return records_.empty(); }

  [[nodiscard]] Floor floor() const { return {first_ << kRecordShift, first_era_}; }
  // For a task that follows all before it.
  [[nodiscard]] Floor task_floor() const { return {mark(kTask), era_}; }
  [[nodiscard]] Stamp mark(Mark which) const { return marks_[which] << kRecordShift; }
  void mark_task() {
    marks_[kTask] = end_;
    ++era_;
  }
  // Both forget every access. The first takes no time, and the second frees the memory.
  void forget();
  void clear();

  Page& page(uint64_t address) {
    const uint64_t number = address / kPageBytes / kPagesInGroup;
    const Recent& recent = recent_[number % recent_.size()];
    return (recent.number == number ? *recent.group : find_group(number))[address / kPageBytes % kPagesInGroup];
  }
  Stamp* plane_to_store_in(Page& page, unsigned byte, Slot slot) {
    page.stored_in[slot] = era_;
    Stamp*& plane = page.planes[byte][slot];
    if (plane == nullptr) plane = new_stamps();
    return plane;
  }
  // For accesses to less than a word.
  void split(Page& page);

  bool has_other_writes = false;  // in any slot but kWrite

 private:
  static constexpr size_t kPagesInGroup = 64;
  using Group = std::array<Page, kPagesInGroup>;
  struct Recent {
    uint64_t number = ~uint64_t{0};
    Group* group = nullptr;
  };

  Group& find_group(uint64_t number);
  Stamp* new_stamps();
  void collect();
  bool try_to_drop_oldest(size_t wanted);
  void compact();

  StampPool* pool_;
  std::unordered_map<uint64_t, Group> groups_;
  std::array<Recent, 128> recent_;
  std::vector<Stamp*> stamps_;  // of all planes
  std::vector<Record> records_;
  uint32_t first_ = 1;
  uint32_t end_ = 1;
  std::array<uint32_t, kMarks> marks_{1, 1, 1, 1};
  std::array<uint32_t, 64> latest_by_site_{};  // numbers of records; only guesses
  Era first_era_ = 1;
  Era era_ = 1;
  size_t few_;
  size_t collect_at_;
};

}  // namespace gridlock::checks
