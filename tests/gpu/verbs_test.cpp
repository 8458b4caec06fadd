// `gridlock gpus` and `gridlock occupancy`, as a user runs them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "gpu/catalogue.h"
#include "support/files.h"
#include "support/process.h"

namespace gridlock::gpu {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* kTwoKernels = GRIDLOCK_SOURCE_DIR "/tests/gpu/two_kernels.ptx";

ProcessResult run(Words words) {
  words.insert(words.begin(), GRIDLOCK_BUILD_DIR "/bin/gridlock");
  return run_process(words);
}

Json occupancy_json(Words words) {
  words.insert(words.begin(), {"occupancy", "--json"});
  const ProcessResult result = run(words);
  EXPECT_EQ(result.status, 0) << result.errors;
  return Json::parse(result.output);
}

TEST(GpusVerb, ListsTheCatalogue) {
  EXPECT_THAT(run({"gpus"}).output, HasSubstr("GeForce RTX 2080 Ti"));
  EXPECT_EQ(Json::parse(run({"gpus", "--json"}).output).size(), catalogue().size());
  EXPECT_EQ(Json::parse(run({"gpus", "H20", "--json"}).output)["sms"], 78);
}

TEST(GpusVerb, PrintsAFileThatGpuTakes) {
  const std::string path = testing::TempDir() + "my gpu, edited.toml";
  std::string text = run({"gpus", "h100"}).output;
  write_file_atomically(path, text.replace(text.find("sms = 132"), 9, "sms = 10"));
  EXPECT_EQ(occupancy_json({"--gpu", path, "--threads", "1024"})["resident_blocks"], 20);
  std::filesystem::remove(path);
}

TEST(OccupancyVerb, GivesTheApisNumberAndTheRealOne) {
  const Json fit = occupancy_json({"--threads", "32", "--carveout", "1", "--grid", "4225"});
  EXPECT_EQ(fit["blocks_per_sm"], 8);
  EXPECT_EQ(fit["resident_blocks_per_sm"], 32);
  EXPECT_EQ(fit["limited_by"], Json::array({"shared"}));
  EXPECT_EQ(fit["max_cooperative_grid"], 8 * 132);
  EXPECT_EQ(fit["waves"], 2);
  EXPECT_EQ(fit["idle_tail_blocks"], 4223);
  EXPECT_EQ(occupancy_json({"--threads", "32", "--cluster", "16"})["max_active_clusters"], 58);
}

TEST(OccupancyVerb, AKernelThatCannotLaunchGetsZero) {
  for (const Words& words : {Words{"--threads", "1025"},
                             {"--threads", "513", "--registers", "128"},
                             {"--threads", "1", "--dynamic-shared", "228KiB"},
                             {"--threads", "1", "--cluster", "17"}}) {
    const Json fit = occupancy_json(words);
    EXPECT_EQ(fit["blocks_per_sm"], 0);
    EXPECT_TRUE(fit.contains("refused"));
  }
}

TEST(OccupancyVerb, NamesTheLimitThatRefusesALaunch) {
  EXPECT_THAT(occupancy_json({"--threads", "2000"})["refused"].dump(), HasSubstr("has 2000 threads"));
  EXPECT_THAT(occupancy_json({"--threads", "32", "--registers", "300"})["refused"].dump(), HasSubstr("allows 255"));
}

TEST(OccupancyVerb, SaysWhenTheGridCannotBeLaunched) {
  const auto notes = [](const Words& words) { return occupancy_json(words)["notes"].dump(); };
  EXPECT_THAT(notes({"--threads", "32", "--cluster", "8", "--grid", "100"}), HasSubstr("up to 104"));
  EXPECT_EQ(notes({"--threads", "32", "--cluster", "8", "--grid", "104"}), "[]");
  EXPECT_THAT(notes({"--threads", "32", "--gpu", "gtx480", "--grid", "65536"}), HasSubstr("at most 65535"));
}

TEST(OccupancyVerb, ReadsLeadingZerosAsDecimal) {
  EXPECT_EQ(occupancy_json({"--threads", "0256", "--registers", "040", "--sms", "010", "--grid", "0100"}),
            occupancy_json({"--threads", "256", "--registers", "40", "--sms", "10", "--grid", "100"}));
}

TEST(OccupancyVerb, SuggestsTheNearestChange) {
  EXPECT_THAT(run({"occupancy", "--gpu", "c1060", "--threads", "64", "--shared", "4096"}).output,
              HasSubstr("16 bytes less shared memory: 4 blocks, not 3"));
}

TEST(OccupancyVerb, ReadsEachKernelOfAFile) {
  const Json fits = occupancy_json({"--gpu", "h100,rtx2080ti", kTwoKernels});
  ASSERT_EQ(fits.size(), 4);
  EXPECT_EQ(fits[1]["kernel"], "tiled");
  EXPECT_EQ(fits[1]["threads"], 128);
  EXPECT_EQ(fits[1]["shared_bytes"], 48000);
  EXPECT_EQ(fits[1]["blocks_per_sm"], 4);
  EXPECT_EQ(fits[3]["blocks_per_sm"], 1);
}

TEST(OccupancyVerb, RefusesBadInput) {
  for (Words words : {Words{},
                      {"--threads", "0"},
                      {"--threads", "-32"},
                      {"--threads", "1", "--shared", "-1"},
                      {"--threads", "1", "--carveout", "101"},
                      {"--threads", "1", "--grid", "0"},
                      {"--threads", "1", "--gpu", "h1000"},
                      {"no such file"}}) {
    words.insert(words.begin(), "occupancy");
    const ProcessResult result = run(words);
    EXPECT_EQ(result.status, 125) << testing::PrintToString(words);
    EXPECT_FALSE(result.errors.empty());
  }
}

}  // namespace
}  // namespace gridlock::gpu
