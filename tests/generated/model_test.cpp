#include "generated/model.h"

#include <gmock/gmock.h>

#include <map>

#include "generated/generator.h"
#include "generated/spelling.h"

namespace gridlock::generated {
namespace {

using testing::ElementsAre;

constexpr Roles kOneLane = role_of(0, Part::kFirst);
constexpr Roles kOtherLane = role_of(0, Part::kSecond);

Step lock(Roles roles, uint32_t word) {
  return {.action = Action::kLock, .roles = roles, .word = {word}, .contested = true};
}
Step unlock(Roles roles, uint32_t word) {
  return {.action = Action::kStore, .roles = roles, .word = {word}, .contested = true};
}

TEST(Model, AGridBarrierNeedsEveryBlockResident) {
  Program program{.steps = {{.action = Action::kAdd, .roles = kOneLane, .word = {1}},
                            {.action = Action::kWaitAtLeast, .roles = kOneLane, .word = {1}, .operand = {3}}},
                  .global_words = 2,
                  .blocks = 3,
                  .sms = 3};
  EXPECT_THAT(judge(program, Order::kAny).final_memories, ElementsAre(ElementsAre(6, 3)));
  program.sms = 2;
  EXPECT_EQ(judge(program, Order::kAny).verdict, Verdict::kAlwaysHangs);
  EXPECT_THAT(judge(program, Order::kIndex).causes, ElementsAre("residency"));
}

TEST(Model, WaitingForAnEarlierBlockIsSafeOnlyInIndexOrder) {
  const Program program{
      .steps = {{.action = Action::kWaitAtLeast, .roles = kOneLane, .word = {1}, .operand = {.by_block = {0, 1}}},
                {.action = Action::kAdd, .roles = kOneLane, .word = {1}}},
      .global_words = 2,
      .blocks = 2};
  EXPECT_EQ(judge(program, Order::kIndex).verdict, Verdict::kAlwaysPasses);
  EXPECT_EQ(judge(program, Order::kAny).verdict, Verdict::kDependsOnSchedule);
}

TEST(Model, LocksTakenInOppositeOrdersHangSometimes) {
  const Roles both = kOneLane | kOtherLane;
  const Program program{
      .steps = {lock(kOneLane, 1), lock(both, 2), lock(kOtherLane, 1), unlock(both, 1), unlock(both, 2)},
      .global_words = 3};
  EXPECT_EQ(judge(program, Order::kIndex).verdict, Verdict::kDependsOnSchedule);
}

TEST(Model, ABarrierWaitsForThreadsUntilTheyExit) {
  Program program{.steps = {{Action::kBlockBarrier, kOneLane}}};
  EXPECT_EQ(judge(program, Order::kIndex).verdict, Verdict::kAlwaysPasses);
  program.steps.push_back({Action::kWarpBarrier, program.everyone()});
  EXPECT_THAT(judge(program, Order::kIndex).causes, ElementsAre("barrier"));
}

// The second search branches at every step on memory, and so checks the first one's short cut.
TEST(Model, MakingCertainMovesAtOnceLosesNoOutcome) {
  unsigned compared = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Program program = generate(seed);
    if (program.blocks * program.warps() > 2) continue;
    const Judgement quick = judge(program, Order::kIndex);
    for (Step& step : program.steps) step.contested = true;
    const Judgement full = judge(program, Order::kIndex);
    if (full.verdict == Verdict::kTooLarge) continue;
    EXPECT_EQ(quick.verdict, full.verdict) << seed;
    EXPECT_EQ(quick.final_memories, full.final_memories) << seed;
    ++compared;
  }
  EXPECT_GT(compared, 20U);
}

TEST(Generator, MakesProgramsOfEveryVerdict) {
  std::map<Verdict, unsigned> made;
  for (uint64_t seed = 0; seed < 300; ++seed) ++made[judge(generate(seed), Order::kAny).verdict];
  EXPECT_GT(made[Verdict::kAlwaysPasses], 75U);
  EXPECT_GT(made[Verdict::kAlwaysHangs], 50U);
  EXPECT_GT(made[Verdict::kDependsOnSchedule], 10U);
}

TEST(Generator, NeighbouringSeedsShareAKernel) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    EXPECT_EQ(spell(generate(seed)).ptx, spell(generate(seed - seed % kLaunchesPerKernel)).ptx) << seed;
  }
}

}  // namespace
}  // namespace gridlock::generated
