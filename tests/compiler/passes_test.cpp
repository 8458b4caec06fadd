#include <gtest/gtest.h>

#include "compiler/prepared.h"

namespace gridlock {
namespace {

using ir::Op;

TEST(Passes, ALocalThatHoldsItsOwnAddressIsPromoted) {
  const ir::Kernel kernel = prepared(
      ".local .align 8 .b8 depot[16]; mov.u64 %rd1, depot; cvta.local.u64 %rd2, %rd1; add.u64 %rd3, %rd2, 8;"
      "st.u64 [%rd2], %rd3; ld.u64 %rd4, [%rd2]; st.u32 [%rd4], %r1; ld.u32 %r3, [%rd2+8]; st.global.u32 [%rd0], %r3;");
  EXPECT_EQ(kernel.local_bytes, 0);
  EXPECT_TRUE(all_of_op(kernel, Op::kLoad).empty());
}

TEST(Passes, ALocalWhoseAddressGetsAwayStaysInMemory) {
  const ir::Kernel kernel = prepared(
      ".local .align 8 .b8 depot[16]; mov.u64 %rd1, depot; cvta.local.u64 %rd2, %rd1; add.u64 %rd3, %rd2, 8;"
      "st.u64 [%rd2], %rd3; st.global.u64 [%rd0], %rd2; ld.u64 %rd4, [%rd2]; st.u32 [%rd4], %r1;");
  EXPECT_EQ(kernel.local_bytes, 16);
  EXPECT_EQ(all_of_op(kernel, Op::kLoad).size(), 1);
}

TEST(Passes, AGenericPointerIntoSharedMemoryIsResolved) {
  const ir::Kernel kernel = prepared(
      "mov.u64 %rd1, tile; cvta.shared.u64 %rd2, %rd1; mul.wide.u32 %rd3, %r1, 4; add.s64 %rd4, %rd2, %rd3; st.u32 "
      "[%rd4], 1;");
  EXPECT_EQ(all_of_op(kernel, Op::kStore)[0]->access.space, abi::Space::kShared);
}

TEST(Passes, ALoopOfArithmeticMakesItsNanCanonicalOnce) {
  const ir::Kernel kernel = prepared(
      "mov.b32 %r3, 0; mov.u32 %r4, 0; L: fma.rn.f32 %r3, %r3, %r1, %r1; mul.f32 %r3, %r3, %r3; add.s32 %r4, %r4, 1;"
      "setp.lt.s32 %p1, %r4, %r0; @%p1 bra L; st.global.u32 [%rd0], %r3;");
  const auto corrections = all_of_op(kernel, Op::kCanonicalNan);
  ASSERT_EQ(corrections.size(), 1);
  const analysis::Plan plan(kernel, true);
  EXPECT_EQ(plan.loops.innermost(plan.definitions.block(corrections[0]->results[0])), ir::kNone);
}

TEST(Passes, ALoopWithTwoEntriesGetsOneHeader) {
  const ir::Kernel kernel = prepared(
      "mov.u32 %r3, 0; setp.eq.s32 %p1, %r1, 0; @%p1 bra B; A: add.s32 %r3, %r3, 1; B: add.s32 %r3, %r3, 2;"
      "setp.lt.s32 %p2, %r3, %r0; @%p2 bra A; st.global.u32 [%rd0], %r3;");
  const analysis::Loops loops(kernel);
  ASSERT_EQ(loops.all().size(), 1);
  EXPECT_EQ(kernel.blocks[loops[0].header].predecessors.size(), 2);
  EXPECT_EQ(loops[0].latches[0] - loops[0].header + 1, loops[0].blocks.size());
}

}  // namespace
}  // namespace gridlock
