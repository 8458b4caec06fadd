#pragma once

#include <cstdint>
#include <filesystem>

namespace gridlock::cache {

// Sizes are counted as a disk does, in whole pages.
inline constexpr uint64_t kPageBytes = 4096;

// If the entries of a Store come near `most_pages`, removes those used longest ago, and enough of them that this is
// not needed again soon. Returns the pages that are left.
uint64_t evict(const std::filesystem::path& folder, uint64_t most_pages);

}  // namespace gridlock::cache
