#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "support/numbers.h"

namespace gridlock::engine {

// Zeroed bytes that start on a cache line. A large one costs nothing until it is touched.
class Buffer {
 public:
  static constexpr size_t kAlignment = 64;

  Buffer() = default;
  explicit Buffer(size_t bytes) : memory_(std::calloc(bytes + kAlignment, 1)), size_(bytes) {
    if (!memory_) throw std::bad_alloc();
  }

  [[nodiscard]] std::byte* data() const {
    return reinterpret_cast<std::byte*>(round_up(reinterpret_cast<uintptr_t>(memory_.get()), kAlignment));
  }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<void, Free> memory_;
  size_t size_ = 0;
};

}  // namespace gridlock::engine
