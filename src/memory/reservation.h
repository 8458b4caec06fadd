#pragma once

#include <cstdint>
#include <map>

namespace gridlock::memory {

inline constexpr uint64_t kPageBytes = uint64_t{4} << 10;
inline constexpr uint64_t kHugePageBytes = uint64_t{2} << 20;

// A large range of inaccessible addresses. Parts are handed out round the range, so that none is soon reused.
class Reservation {
 public:
  Reservation();
  ~Reservation();
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  // Throws std::bad_alloc.
  uint64_t take(uint64_t bytes, uint64_t alignment);

  struct Part {
    uint64_t address;
    uint64_t bytes;
  };
  // The part that holds `address`, which must be in one.
  [[nodiscard]] Part part_at(uint64_t address) const;
  void give_back(uint64_t address) { taken_.erase(part_at(address).address); }

  [[nodiscard]] bool contains(uint64_t address) const { return address - start_ < bytes_; }

  static constexpr uint64_t kMostBytes = uint64_t{4} << 40;

 private:
  uint64_t bytes_;
  uint64_t start_ = 0;
  uint64_t next_ = 0;
  std::map<uint64_t, uint64_t> taken_;  // start, end
};

}  // namespace gridlock::memory
