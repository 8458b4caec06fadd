#include <gtest/gtest.h>

#include "compiler/prepared.h"

namespace gridlock {
namespace {

// A loop that polls a flag, with `body` inside. %r4 is carried round it.
abi::KernelInfo poll_with(const std::string& body) {
  const ir::Kernel kernel =
      prepared("mov.u32 %r4, %r0; L: ld.volatile.global.u32 %r3, [%rd0]; setp.ne.s32 %p1, %r3, 0; @%p1 bra OUT;" +
               body + "bra L; OUT: st.global.u32 [%rd0+4], %r4;");
  return analysis::Plan(kernel, true).describe(false);
}

bool exits_read_the_clock(const abi::KernelInfo& info) {
  return std::ranges::any_of(info.loops[0].exits.sites,
                             [&](uint32_t site) { return info.sites[site].effect == abi::Effect::kClock; });
}

TEST(ExitSlices, ASpinCounterIsNoPartOfTheExit) {
  const abi::Loop loop = poll_with("add.s32 %r4, %r4, 1;").loops[0];
  EXPECT_TRUE(loop.polls);
  EXPECT_FALSE(loop.counted);
  EXPECT_TRUE(loop.exits.carried.empty());
  EXPECT_EQ(loop.exits.sites.size(), 1);
}

TEST(ExitSlices, ALimitOnTriesIs) {
  EXPECT_TRUE(poll_with("add.s32 %r4, %r4, 1; setp.gt.s32 %p2, %r4, 1000; @%p2 bra OUT;").loops[0].counted);
}

TEST(ExitSlices, AnIndexOfWhichOnlyLowBitsCountRepeats) {
  const abi::Loop loop = poll_with(
                             "add.s32 %r4, %r4, 1; and.b32 %r5, %r4, 3; mul.wide.u32 %rd1, %r5, 4; add.s64 %rd2, %rd0, "
                             "%rd1; st.global.u32 [%rd2+8], 1;")
                             .loops[0];
  EXPECT_FALSE(loop.counted);
  ASSERT_EQ(loop.exits.carried.size(), 1);
  EXPECT_EQ(loop.carried[loop.exits.carried[0]].bits, 2);
}

TEST(ExitSlices, AClockThatOnlyPicksTheSleepIsNoDeadline) {
  EXPECT_FALSE(
      exits_read_the_clock(poll_with("mov.u32 %r5, %clock; setp.gt.u32 %p2, %r5, %r0; @%p2 nanosleep.u32 %r5;")));
}

TEST(ExitSlices, ATrapIsAnExit) {
  EXPECT_TRUE(exits_read_the_clock(poll_with("mov.u32 %r5, %clock; setp.gt.u32 %p2, %r5, %r0; @%p2 trap;")));
}

TEST(ExitSlices, AStoredCounterBelongsToItsWriteAlone) {
  const abi::Loop loop = poll_with("add.s32 %r4, %r4, 1; st.global.u32 [%rd0+8], %r4;").loops[0];
  EXPECT_TRUE(loop.exits.carried.empty());
  ASSERT_EQ(loop.writes.size(), 1);
  EXPECT_EQ(loop.writes[0].value.carried.size(), 1);
}

bool polls(const std::string& body) {
  const ir::Kernel kernel =
      prepared("mov.u32 %r4, 1; L:" + body + "shl.b32 %r4, %r4, 1; setp.lt.u32 %p1, %r4, %r0; @%p1 bra L;");
  return analysis::Plan(kernel, true).slices[0].polls;
}

TEST(Polling, AScanThroughVolatileSharedMemoryDoesNotPoll) {
  EXPECT_FALSE(polls("ld.volatile.shared.u32 %r3, [tile]; bar.sync 0; st.volatile.shared.u32 [tile+4], %r3;"));
}

TEST(Polling, ALoopThatAppendsToAListDoesNotPoll) {
  EXPECT_FALSE(
      polls("atom.global.add.u32 %r3, [%rd0], 4; cvt.u64.u32 %rd1, %r3; add.s64 %rd2, %rd0, %rd1; st.global.u32 "
            "[%rd2], %r4;"));
}

}  // namespace
}  // namespace gridlock
