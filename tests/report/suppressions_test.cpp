#include "report/suppressions.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace gridlock::report {
namespace {

bool covers(std::string_view text) {
  Suppressions suppressions;
  suppressions.add(text, "known.txt");
  return suppressions.cover({.cause = Cause::kRace,
                             .kernel = "vendor::reduce_rows(float*)",
                             .labels = {{{"/src/main.cu", 7}, ""}, {{"/src/third_party/legacy.cuh", 120}, ""}}});
}

TEST(Suppressions, MatchTheKernelOrEitherAccess) {
  EXPECT_TRUE(covers("race:vendor::*(float*)"));
  EXPECT_TRUE(covers("\xef\xbb\xbf# old code\r\n\r\n race : third_party/ \r\n"));
  EXPECT_TRUE(covers("race:legacy.cuh:120"));
  EXPECT_TRUE(covers("race:legacy.cuh:120  # until the next release"));
  EXPECT_FALSE(covers("race:legacy.cuh:12"));
  EXPECT_FALSE(covers("race:rows*reduce"));
  EXPECT_FALSE(covers("uninit:vendor"));
  EXPECT_FALSE(covers(""));
}

TEST(Suppressions, NameTheLineThatIsWrong) {
  for (const char* text : {"\nrace", "\nrace:", "\nraces:x", "\nresidency:x"}) {
    EXPECT_THAT([&] { covers(text); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("known.txt:2"))) << text;
  }
}

}  // namespace
}  // namespace gridlock::report
