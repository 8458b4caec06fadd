#pragma once

#include <link.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace gridlock::takeover {

// The executable, or a library, as it lies in this process.
struct LoadedObject {
  const char* path;
  uint64_t base;
  std::span<const Elf64_Phdr> segments;
  bool is_executable;

  // Lets `write` change the bytes from `start` to `end`, which lie in one segment. Throws std::system_error.
  void edit(uint64_t start, uint64_t end, const std::function<void()>& write) const;
};

// Those with a file, the executable first.
std::vector<LoadedObject> loaded_objects();

// How often the loader has added and removed an object.
struct LoadCounts {
  uint64_t added = 0;
  uint64_t removed = 0;

  bool operator==(const LoadCounts&) const = default;
};
LoadCounts load_counts();

}  // namespace gridlock::takeover
