#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "memory/reservation.h"

namespace gridlock::memory {

inline constexpr uint64_t kStorageAlignment = 256;

// Zeroed host memory that costs nothing until it is touched, and stays mapped once released.
class Storage {
 public:
  // For memory whose storage address the program never sees: small blocks share pages and are reused at once.
  std::byte* take(uint64_t bytes);
  void release(std::byte* block, uint64_t bytes);

  // Pages of its own, with a gap behind them.
  std::byte* take_pages(uint64_t bytes, uint64_t alignment);
  // Returns the memory to the system but keeps the addresses, until `forget_pages`.
  void discard_pages(std::byte* block);
  void forget_pages(std::byte* block);

  [[nodiscard]] bool contains(uint64_t address) const { return addresses_.contains(address); }

 private:
  std::byte* take_small(uint64_t size_class);

  struct SizeClass {
    std::vector<std::byte*> released;
    std::byte* fresh = nullptr;
    uint64_t fresh_bytes = 0;
  };

  Reservation addresses_;
  std::map<uint64_t, SizeClass> small_;
  unsigned large_count_ = 0;
};

}  // namespace gridlock::memory
