#pragma once

#include <atomic>
#include <optional>

#include "abi/kernel_image.h"
#include "engine/buffer.h"

namespace gridlock::engine {

// Who last changed a word by a volatile, atomic or release access. Such accesses go through the engine anyway, so this
// costs little. It forgets when two words share an entry, and serves explanations only.
class LastWriters {
 public:
  struct Writer {
    const abi::Position* position;  // compiled code is never unloaded
    uint64_t block;
  };

  void note(const std::byte* storage, Writer writer) {
    Entry& entry = entry_of(storage);
    entry.storage.store(storage, std::memory_order_relaxed);
    entry.position.store(writer.position, std::memory_order_relaxed);
    entry.block.store(writer.block, std::memory_order_relaxed);
  }

  [[nodiscard]] std::optional<Writer> find(const std::byte* storage) const {
    const Entry& entry = entry_of(storage);
    return entry.storage == storage ? std::optional(Writer{entry.position, entry.block}) : std::nullopt;
  }

 private:
  struct Entry {
    std::atomic<const std::byte*> storage;
    std::atomic<const abi::Position*> position;
    std::atomic<uint64_t> block;
  };
  static constexpr size_t kEntries = 8191;

  [[nodiscard]] Entry& entry_of(const std::byte* storage) const {
    return reinterpret_cast<Entry*>(entries_.data())[reinterpret_cast<uintptr_t>(storage) / 4 % kEntries];
  }

  Buffer entries_{kEntries * sizeof(Entry)};
};

}  // namespace gridlock::engine
