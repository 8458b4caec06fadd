#include "gpu/catalogue.h"

#include <gmock/gmock.h>

#include "gpu/attributes.h"
#include "gpu/recording.h"
#include "gpu/topology.h"
#include "support/error.h"

namespace gridlock::gpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Catalogue, FindsEveryGpuByIdAndByEitherName) {
  for (const Gpu& gpu : catalogue()) {
    for (const std::string& name : {gpu.id, gpu.name, device_name(gpu)}) EXPECT_EQ(find_gpu(name), gpu) << name;
  }
  EXPECT_EQ(find_gpu("H100").sms, 132);
  EXPECT_EQ(find_gpu("rtx 2080 ti").sms, 68);
}

TEST(Catalogue, SuggestsTheNearestName) {
  EXPECT_THAT([] { find_gpu("rtx4080"); }, ThrowsMessage<InputError>(HasSubstr("mean 'rtx4090'")));
  EXPECT_THAT([] { find_gpu("h1000"); }, ThrowsMessage<InputError>(HasSubstr("mean 'h100'")));
  EXPECT_THAT([] { find_gpu("2080ti"); }, ThrowsMessage<InputError>(HasSubstr("mean 'rtx2080ti'")));
  EXPECT_THAT([] { find_gpu("all"); }, ThrowsMessage<InputError>(HasSubstr("name one GPU")));
  EXPECT_THROW(find_gpu(""), InputError);
  EXPECT_THAT([] { find_gpu("missing.toml"); }, ThrowsMessage<InputError>(HasSubstr("No such file")));
}

TEST(Catalogue, FewerSmsStillFormGroups) {
  for (uint32_t sms = 1; sms <= h100().sms; ++sms) {
    const Gpu gpu = with_sms(h100(), sms);
    std::vector<SmId> order = placement_order(gpu);
    std::ranges::sort(order);
    ASSERT_EQ(order.size(), sms);
    for (uint32_t sm = 0; sm < sms; ++sm) ASSERT_EQ(order[sm], sm);
    EXPECT_GE(std::ranges::max(sm_group_sizes(gpu)), std::min(sms, 16U));
  }
  EXPECT_THROW(with_sms(h100(), 0), InputError);
  EXPECT_THROW(with_sms(h100(), 133), InputError);
}

TEST(Catalogue, H100GroupsAreTheRecordedOnes) {
  const auto groups = sm_groups(h100());
  for (const auto& row : Recording("topology")) EXPECT_THAT(groups.at(row["gpc"]), testing::Contains(row["smid"]));
}

TEST(Attributes, H100sAreTheRecordedOnes) {
  for (const auto& row : Recording("device")) {
    if (row.text("kind") != "attribute") continue;
    EXPECT_EQ(attribute(h100(), row.integer("number")), whole_number<int>(row.text("value"))) << row.line;
  }
  EXPECT_EQ(device_name(h100()), "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(h100().memory_bytes, 85017493504);
  EXPECT_EQ(greatest_priority(h100()), -5);
}

TEST(Attributes, EveryGpuAnswersEveryNumberWithItsOwnValue) {
  for (const Gpu& gpu : catalogue()) {
    for (int number = 1; number <= 147; ++number) EXPECT_TRUE(attribute(gpu, number)) << gpu.id << number;
  }
  EXPECT_EQ(attribute(find_gpu("h20"), 16), 78);
  EXPECT_EQ(attribute(find_gpu("g80"), 83), 0);    // managed memory
  EXPECT_EQ(attribute(find_gpu("a100"), 120), 0);  // clusters
}

TEST(GpuFile, RoundTripsEveryGpuAndArchitecture) {
  for (const Gpu& gpu : catalogue()) EXPECT_EQ(from_toml(to_toml(gpu)), gpu) << gpu.id;
  Gpu gpu = h100();
  gpu.name = "a \"quoted\" \\ name,\nüber two lines";
  for (const Architecture& arch : architectures()) {
    gpu.arch = arch;
    EXPECT_EQ(from_toml(to_toml(gpu)), gpu) << arch.cc.text();
  }
}

TEST(GpuFile, TheProbesDescriptionOfAnH100IsTheCatalogues) {
  Gpu described = find_gpu(GRIDLOCK_SOURCE_DIR "/tests/recordings/h100/described.toml");
  EXPECT_EQ(described.name, "NVIDIA " + h100().name);
  described.id = h100().id;
  described.name = h100().name;
  EXPECT_EQ(to_toml(described), to_toml(h100()));
}

TEST(GpuFile, IgnoresCrlfAndAByteOrderMark) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : to_toml(h100())) text += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_EQ(from_toml(text), h100());
}

TEST(GpuFile, NeedsAnArchitectureOnlyForAnUnknownCapability) {
  std::string text = to_toml(h100());
  EXPECT_EQ(from_toml(replaced(text, "\"9.0\"", "\"15.0\"")).arch.cc.major, 15);
  text.erase(text.find("[architecture]"));
  EXPECT_EQ(from_toml(text), h100());
  EXPECT_THAT([&] { from_toml(replaced(text, "\"9.0\"", "\"15.0\""), "f"); },
              ThrowsMessage<InputError>(HasSubstr("f:3: 'cc' must")));
}

TEST(GpuFile, IsRefusedWithLineAndReason) {
  const struct {
    const char *from, *to, *line, *reason;
  } edits[] = {
      {"sms = 132", "smss = 132", ":5:", "unknown key 'smss'; the nearest is 'sms'"},
      {"sms = 132", "", ":1:", "'sms' is missing"},
      {"sms = 132", "sms = 0", ":5:", "from 1 to 4096"},
      {"sms = 132", "sms = -4", ":5:", "from 1 to 4096"},
      {"sms = 132", "sms = 4294967428", ":5:", "from 1 to 4096"},
      {"sms = 132", "sms = 1.5", ":5:", "whole number"},
      {"sms = 132", "sms = \"many\"", ":5:", "whole number"},
      {"sms = 132", "sms 132", ":5:", "not TOML"},
      {"\"9.0\"", "9.0", ":3:", "in quotes"},
      {"\"card\"", "\"board\"", ":4:", "\"integrated\""},
      {"3352.32", "nan", ":8:", "a number from"},
      {"family", "famly", ":15:", "the nearest is 'family'"},
      {"warps_per_sm = 64", "", ":14:", "'warps_per_sm' is missing"},
      {"warps_per_sm = 64", "warps_per_sm = 48", ":16:", "32 times"},
      {"[1024, 1024, 64]", "[1024]", ":20:", "three numbers"},
      {"smem_per_sm = 233472", "smem_per_sm = 65536", ":28:", "'smem_sizes_kib'"},
      {"optin = 232448", "optin = 233472", ":31:", "fit in 'smem_per_sm'"},
  };
  for (const auto& edit : edits) {
    EXPECT_THAT([&] { from_toml(replaced(to_toml(h100()), edit.from, edit.to)); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(edit.line), HasSubstr(edit.reason))));
  }
  EXPECT_THROW(from_toml(""), InputError);
  EXPECT_THROW(from_toml("\x7f\x45LF\xff"), InputError);
}

}  // namespace
}  // namespace gridlock::gpu
