#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "checks/record.h"

namespace gridlock::checks {

// Shadow memory: the accesses to each word that a later one may race with.
class History {
 public:
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr uint32_t kWordBytes = 4;
  static constexpr size_t kPageWords = kPageBytes / kWordBytes;

  enum Slot : uint8_t {
    kWrite,   // the last plain write
    kRecent,  // the last access of any other kind
    kOlder,   // of those that it does not follow, the one that is furthest from it
    kSlots,
  };
  // A stamp for each word of a page. Null until one is stored.
  using Plane = std::array<Stamp*, kSlots>;
  struct Page {
    std::array<Plane, kWordBytes> planes{};  // for each byte of a word
    bool split = false;                      // if not, the first plane stands for all
  };

  explicit History(std::pmr::memory_resource& pool) : pool_(&pool) {}
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History() { clear(); }

  // Returns its stamp for lane 0. Earlier stamps and floors may change.
  [[gnu::always_inline]] Stamp add(const Record& record) {
    if (records_.size() >= collect_at_) collect();
    records_.push_back(record);
    return (end() - 1) << kRecordShift | (record.writes ? kWritesBit : 0);
  }
  [[nodiscard]] const Record& record(Stamp stamp) const { return records_[(stamp >> kRecordShift) - first_]; }

  [[nodiscard]] bool empty() const { return records_.empty(); }

  // Stamps below this mean nothing.
  [[nodiscard]] Stamp floor() const { return first_ << kRecordShift; }
  // Stamps below this were made before the last `set_mark`.
  [[nodiscard]] Stamp mark() const { return mark_ << kRecordShift; }
  void set_mark() { mark_ = end(); }
  // Both forget every access. The first takes no time, and the second frees the memory.
  void forget();
  void clear();

  Page& page(uint64_t address) {
    const uint64_t number = address / kPageBytes / kPagesInGroup;
    const Recent& recent = recent_[number % recent_.size()];
    return (recent.number == number ? *recent.group : find_group(number))[address / kPageBytes % kPagesInGroup];
  }
  Stamp* new_stamps();
  // For accesses to less than a word.
  void split(Page& page);

  bool has_other_writes = false;  // in any slot but kWrite

 private:
  static constexpr size_t kPagesInGroup = 64;
  static constexpr size_t kFewRecords = 1 << 12;
  using Group = std::array<Page, kPagesInGroup>;
  struct Recent {
    uint64_t number = ~uint64_t{0};
    Group* group = nullptr;
  };

  [[nodiscard]] uint32_t end() const { return first_ + records_.size(); }
  Group& find_group(uint64_t number);
  void collect();

  std::pmr::memory_resource* pool_;
  std::unordered_map<uint64_t, Group> groups_;
  std::array<Recent, 128> recent_;
  std::vector<Stamp*> stamps_;  // of all planes
  std::vector<Record> records_;
  uint32_t first_ = 1;
  uint32_t mark_ = 1;
  size_t collect_at_ = kFewRecords;
};

}  // namespace gridlock::checks
