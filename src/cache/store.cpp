#include "cache/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "cache/eviction.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/numbers.h"
#include "support/text.h"

namespace gridlock::cache {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kDefaultMebibytes = 2048;

// Has a byte for each page in the cache. Appending needs no lock, and spares a write the walk through all entries.
constexpr const char* kTally = "tally";

Descriptor open_in_cache(const fs::path& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  fstat(file.number(), &status);
  return status;
}

void mark_as_used(const Descriptor& entry) { futimens(entry.number(), nullptr); }

}  // namespace

uint64_t size_limit() {
  const char* text = std::getenv("GRIDLOCK_CACHE_MIB");
  if (text == nullptr || *text == '\0') return kDefaultMebibytes << 20;
  if (const auto mebibytes = whole_number<uint32_t>(text)) return uint64_t{*mebibytes} << 20;
  throw InputError(
      fmt::format("GRIDLOCK_CACHE_MIB is '{}'; give a whole number of MiB, such as {}", text, kDefaultMebibytes));
}

Store::Store(fs::path folder, uint64_t limit) : folder_(std::move(folder)), limit_(limit) {}

std::optional<std::string> Store::read(const fs::path& name) const {
  if (folder_.empty()) return std::nullopt;
  const Descriptor file = open_in_cache(path_of(name), O_RDONLY);
  // Another user's file dates from when the folder was open to others.
  if (!file || status_of(file).st_uid != geteuid()) return std::nullopt;
  std::string bytes = file.read_all().value_or("");
  const size_t length = bytes.size() - std::min(bytes.size(), digest({}).size());
  if (!bytes.ends_with(digest({std::string_view(bytes).substr(0, length)}))) return std::nullopt;
  bytes.resize(length);
  mark_as_used(file);
  return bytes;
}

bool Store::write(const fs::path& name, std::string_view contents) const {
  if (folder_.empty()) return false;
  const std::string sealed = std::string(contents) + digest({contents});
  if (!try_write_file_atomically(path_of(name), sealed)) return false;
  count(sealed.size());
  return true;
}

Descriptor Store::pin(const fs::path& entry) const {
  for (;;) {
    std::error_code unwritable;
    fs::create_directories(path_of(entry), unwritable);
    Descriptor folder = open_in_cache(path_of(entry), O_RDONLY);
    if (!folder && (unwritable || errno != ENOENT)) return folder;
    flock(folder.number(), LOCK_SH);
    mark_as_used(folder);
    if (status_of(folder).st_nlink > 0) return folder;  // else it was evicted just now
  }
}

Descriptor Store::await_turn(const fs::path& entry) const {
  Descriptor turn = open_in_cache(path_of(entry) / "turn", O_WRONLY | O_CREAT);
  flock(turn.number(), LOCK_EX);
  return turn;
}

void Store::count(uint64_t bytes) const {
  const Descriptor tally = open_in_cache(path_of(kTally), O_WRONLY | O_CREAT | O_APPEND);
  const bool is_known =
      status_of(tally).st_size > 0 && tally.write_all(std::string(divide_up(bytes, kPageBytes), '\0'));
  const uint64_t most_pages = limit_ / kPageBytes;
  if (is_known && static_cast<uint64_t>(status_of(tally).st_size) <= most_pages) return;
  std::ignore = ftruncate(tally.number(), static_cast<off_t>(evict(folder_, most_pages)));
}

}  // namespace gridlock::cache
