#include "cache/eviction.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <vector>

#include "support/digest.h"
#include "support/files.h"
#include "support/numbers.h"

namespace gridlock::cache {
namespace {

namespace fs = std::filesystem;

struct Entry {
  fs::path path;
  fs::file_time_type used;
  uint64_t pages;
};

// Other processes remove things meanwhile, so nothing here fails.
std::vector<fs::path> contents_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code gone;
  if (!fs::is_directory(fs::symlink_status(folder, gone))) return paths;
  for (fs::directory_iterator each(folder, gone); each != fs::directory_iterator(); each.increment(gone)) {
    paths.push_back(each->path());
  }
  return paths;
}

uint64_t pages_of(const fs::path& path) {
  std::error_code not_a_file;
  const uint64_t bytes = fs::file_size(path, not_a_file);
  if (!not_a_file) return divide_up(bytes, kPageBytes);
  uint64_t pages = 0;
  for (const fs::path& inner : contents_of(path)) pages += pages_of(inner);
  return pages;
}

// Named by a digest, or the draft of a writer that was killed. Anything else is the user's own, and stays.
bool is_entry(const fs::path& path) {
  const std::string name = path.stem();
  const bool is_digest = name.size() == digest({}).size() && name.find_first_not_of("0123456789abcdef") == name.npos;
  return is_digest || name.starts_with(".gridlock-");
}

std::vector<Entry> entries_in(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const fs::path& kind : contents_of(folder)) {
    for (const fs::path& path : contents_of(kind)) {
      std::error_code gone;
      if (is_entry(path)) entries.push_back({path, fs::last_write_time(path, gone), pages_of(path)});
    }
  }
  return entries;
}

bool remove_unless_pinned(const fs::path& path) {
  const Descriptor entry(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (flock(entry.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  std::error_code gone;
  fs::remove_all(path, gone);
  return true;
}

}  // namespace

uint64_t evict(const fs::path& folder, uint64_t most_pages) {
  std::vector<Entry> entries = entries_in(folder);
  std::ranges::sort(entries, {}, &Entry::used);
  uint64_t pages = 0;
  for (const Entry& entry : entries) pages += entry.pages;
  for (const Entry& entry : entries) {
    if (pages <= most_pages / 4 * 3) break;
    if (remove_unless_pinned(entry.path)) pages -= entry.pages;
  }
  return pages;
}

}  // namespace gridlock::cache
