#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "fuzz/readers.h"
#include "support/files.h"

namespace gridlock::fuzz {
namespace {

TEST(Crashers, AreReadOrRefused) {
  const std::map<std::string, bool (*)(std::string_view)> readers = {
      {"ptx", read_ptx}, {"fatbin", read_fatbin}, {"elf", read_elf}};
  for (const auto& file : std::filesystem::directory_iterator(GRIDLOCK_SOURCE_DIR "/tests/fuzz/crashers")) {
    const std::string name = file.path().filename();
    EXPECT_NO_THROW(readers.at(name.substr(0, name.find('-')))(read_file(file))) << name;
  }
}

TEST(Readers, TakeAWholeFileAndSurviveEveryCut) {
  for (const auto& [sample, read] : {std::pair{"text", &read_ptx}, {"lineinfo", &read_fatbin}, {"sm_90", &read_elf}}) {
    const std::string bytes = read_file(std::filesystem::path(GRIDLOCK_BUILD_DIR "/tests/binary") / sample);
    EXPECT_TRUE(read(bytes)) << sample;
    for (size_t size = 0; size < bytes.size(); size += 97) EXPECT_NO_THROW(read(bytes.substr(0, size))) << size;
  }
}

}  // namespace
}  // namespace gridlock::fuzz
