#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/files.h"

namespace gridlock::cache {

// From GRIDLOCK_CACHE_MIB, or the default. Throws InputError if that is malformed.
uint64_t size_limit();

// The user's cache on disk, which any number of processes share. An entry is named KIND/DIGEST, and is a file or a
// folder. Past the limit, the entries that were used longest ago go. A damaged file reads as a missing one, and a full
// or read-only disk as a failed write.
class Store {
 public:
  // With an empty `folder`, nothing is kept.
  explicit Store(std::filesystem::path folder, uint64_t limit = size_limit());

  [[nodiscard]] std::filesystem::path path_of(const std::filesystem::path& name) const { return folder_ / name; }

  // `name` is an entry, or a file in one.
  [[nodiscard]] std::optional<std::string> read(const std::filesystem::path& name) const;
  // The file has a digest after `contents`, which a loader of ELF files ignores.
  bool write(const std::filesystem::path& name, std::string_view contents) const;  // NOLINT(modernize-use-nodiscard)

  // Makes an entry that is a folder. It is not evicted while the result is open.
  [[nodiscard]] Descriptor pin(const std::filesystem::path& entry) const;
  // Waits until no other process has the turn to fill a pinned entry, and holds it while the result is open.
  [[nodiscard]] Descriptor await_turn(const std::filesystem::path& entry) const;
  // For what was put into an entry by other means than `write`.
  void count(uint64_t bytes) const;

 private:
  std::filesystem::path folder_;
  uint64_t limit_;
};

}  // namespace gridlock::cache
