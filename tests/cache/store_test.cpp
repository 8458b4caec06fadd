#include "cache/store.h"

#include <gmock/gmock.h>

#include <random>

#include "cache/eviction.h"
#include "support/digest.h"

namespace gridlock::cache {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLimit = 64 * kPageBytes;

fs::path entry(unsigned number) { return fs::path("kind") / digest({std::to_string(number)}); }

class StoreTest : public testing::Test {
 protected:
  [[nodiscard]] uint64_t bytes_kept() const {
    uint64_t bytes = 0;
    for (const auto& file : fs::recursive_directory_iterator(folder_.path() / "kind")) {
      if (file.is_regular_file()) bytes += file.file_size();
    }
    return bytes;
  }

  void make_old(const fs::path& name, int hours) const {
    fs::last_write_time(store_.path_of(name), fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  void add_others(unsigned count) const {
    for (unsigned number = 0; number < count; ++number) store_.write(entry(1000 + number), "other");
  }

  ScratchFolder folder_;
  Store store_{folder_.path(), kLimit};
};

TEST_F(StoreTest, NoTruncationOrChangedByteIsRead) {
  const std::string contents("some\0code", 9);
  ASSERT_TRUE(store_.write(entry(0), contents));
  EXPECT_EQ(store_.read(entry(0)), contents);
  const std::string whole = read_file(store_.path_of(entry(0)));
  for (size_t place = 0; place < whole.size(); ++place) {
    std::string changed = whole;
    changed[place] ^= 1;
    for (const std::string& damaged : {whole.substr(0, place), changed}) {
      write_file_atomically(store_.path_of(entry(0)), damaged);
      EXPECT_EQ(store_.read(entry(0)), std::nullopt) << place;
    }
  }
}

TEST_F(StoreTest, StaysBelowItsLimitAndStaysUseful) {
  std::mt19937 random(1);
  for (unsigned number = 0; number < 300; ++number) {
    store_.write(entry(number), std::string(random() % (4 * kPageBytes), 'x'));
    if (random() % 50 == 0) fs::remove(folder_.path() / "tally");
    ASSERT_LE(bytes_kept(), kLimit) << number;
  }
  EXPECT_GT(bytes_kept(), kLimit / 3);
}

TEST_F(StoreTest, EvictsWhatWasUsedLongestAgo) {
  for (const unsigned number : {0, 1}) store_.write(entry(number), "code");
  make_old(entry(0), 3);
  make_old(entry(1), 2);
  add_others(60);
  for (unsigned number = 0; number < 60; ++number) make_old(entry(1000 + number), 1);
  ASSERT_TRUE(store_.read(entry(0)));
  for (const unsigned number : {2, 3, 4}) store_.write(entry(number), "code");
  EXPECT_TRUE(store_.read(entry(0)));
  EXPECT_FALSE(store_.read(entry(1)));
}

TEST_F(StoreTest, KeepsAnEntryWhileItIsPinned) {
  Descriptor pin = store_.pin(entry(0));
  store_.write(entry(0) / "file", "program");
  make_old(entry(0), 1);
  add_others(100);
  EXPECT_TRUE(fs::exists(store_.path_of(entry(0) / "file")));
  pin = Descriptor();
  add_others(100);
  EXPECT_FALSE(fs::exists(store_.path_of(entry(0))));
}

TEST_F(StoreTest, EvictsAbandonedDraftsButNoFileOfTheUsers) {
  const fs::path draft = temporary_sibling(entry(0));
  for (const fs::path& name : {draft, fs::path("kind/notes.txt")}) {
    write_file_atomically(store_.path_of(name), "text");
    make_old(name, 1);
  }
  add_others(100);
  EXPECT_FALSE(fs::exists(store_.path_of(draft)));
  EXPECT_TRUE(fs::exists(store_.path_of("kind/notes.txt")));
}

}  // namespace
}  // namespace gridlock::cache
