#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "conformance/run_forms.h"
#include "conformance/suite/forms.h"
#include "conformance/suite/judge.h"

namespace gridlock::conformance {
namespace {

constexpr unsigned kShares = 4;
const std::filesystem::path kFolder = GRIDLOCK_SOURCE_DIR "/tests/conformance";

// With a full recording, a failure shows the operands and both results.
std::vector<Recorded> recording() {
  const char* full = std::getenv("GRIDLOCK_FULL_RECORDING");
  return read_recording(full != nullptr ? full : kFolder / "h100.recording");
}

std::vector<std::string> forms_of(std::span<const Recorded> recorded) {
  std::vector<std::string> forms;
  for (const Recorded& each : recorded) forms.push_back(each.form);
  return forms;
}

class Replay : public testing::TestWithParam<std::tuple<unsigned, bool>> {
 protected:
  void SetUp() override { setenv("GRIDLOCK_INTERPRET", std::get<bool>(GetParam()) ? "1000000000" : "0", 1); }
  void TearDown() override { unsetenv("GRIDLOCK_INTERPRET"); }
};

TEST_P(Replay, GivesTheResultsOfAnH100) {
  const std::vector<Recorded> all = recording();
  const unsigned number = std::get<unsigned>(GetParam());
  const std::span share(all.begin() + all.size() * number / kShares, all.begin() + all.size() * (number + 1) / kShares);
  std::vector<Results> results = run_forms(forms_of(share));
  for (size_t i = 0; i < share.size(); ++i) {
    const std::string complaint = judge(share[i], std::move(results[i]));
    if (!complaint.empty()) ADD_FAILURE() << share[i].form << ": " << complaint;
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, Replay, testing::Combine(testing::Range(0U, kShares), testing::Bool()));

TEST(Recording, HasEveryFormAndNoOther) {
  EXPECT_TRUE(forms_of(recording()) == read_forms(kFolder)) << "record again, as tests/conformance/README.md tells";
}

TEST(Recording, HasThousandsOfDifferentOpcodes) {
  std::set<std::string> different;
  for (const std::string& form : forms_of(recording())) {
    for (const std::string& opcode : opcodes(form)) different.insert(opcode);
  }
  EXPECT_GE(different.size(), 3000U);
}

TEST(Judge, NoticesOneWrongBit) {
  const Recorded exact = condense({.form = "add.u32 >u32, <u32, <u32", .results = {1, 2, 3}});
  EXPECT_EQ(judge(exact, {1, 2, 3}), "");
  EXPECT_NE(judge(exact, {1, 2, 2}), "");
}

TEST(Judge, HoldsApproximateResultsToTheManualsBound) {
  const Recorded power_of_zero = condense({.form = "ex2.approx.f32 >f32, <f32", .results = {0x3f800000}});
  EXPECT_EQ(judge(power_of_zero, {0x3f800002}), "");
  EXPECT_NE(judge(power_of_zero, {0x3f800003}), "");
  EXPECT_NE(judge(power_of_zero, {0x7fffffff}), "");
}

}  // namespace
}  // namespace gridlock::conformance
