// Each fast path is guarded by what the code looks like, not by a timer.
#include <gmock/gmock.h>

#include "codegen/codegen.h"
#include "compiler/prepared.h"

namespace gridlock {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string code_for(const std::string& statements, Dim3 block_size = {256}) {
  return codegen::llvm_text(prepared(statements, block_size),
                            {.kernel = "k", .block_size = block_size, .cpu = "x86-64-v4"});
}

size_t checks_in(std::string_view code) {
  size_t count = 0;
  for (size_t at = 0; (at = code.find("\ndoubtful", at)) != std::string_view::npos; ++at) ++count;
  return count;
}

const std::string kOwnElement = "mul.wide.s32 %rd1, %r1, 4; add.s64 %rd2, %rd0, %rd1;";

TEST(FastPaths, NeighbouringLanesLoadOneVector) {
  const std::string code = code_for(kOwnElement + "ld.global.u32 %r3, [%rd2]; st.global.u32 [%rd2+4096], %r3;");
  EXPECT_THAT(code, HasSubstr("load <32 x i32>"));
  EXPECT_THAT(code, Not(HasSubstr("gather")));
  EXPECT_THAT(code, Not(HasSubstr("masked.store")));
}

TEST(FastPaths, EachRowOfANarrowBlockLoadsOneVector) {
  const std::string code = code_for(
      "mad.lo.s32 %r3, %r2, %r0, %r1; mul.wide.s32 %rd1, %r3, 4; add.s64 %rd2, %rd0, %rd1; ld.global.u32 %r4, [%rd2];"
      "st.global.u32 [%rd2+4096], %r4;",
      {16, 16});
  EXPECT_THAT(code, HasSubstr("load <16 x i32>"));
  EXPECT_THAT(code, Not(HasSubstr("gather")));
}

TEST(FastPaths, ASharedAccessThatIsAlwaysInBoundsIsNotChecked) {
  const auto store_at = [](const std::string& offset) {
    return code_for("mov.u32 %r3, tile; mad.lo.s32 %r4, %r1, 4, %r3; st.shared.u32 [%r4+" + offset + "], %r1;");
  };
  EXPECT_EQ(checks_in(store_at("0")), 0);
  EXPECT_EQ(checks_in(store_at("4")), 1);
}

TEST(FastPaths, AStencilsNeighboursShareACheck) {
  const std::string code =
      code_for(kOwnElement +
               "ld.global.u32 %r3, [%rd2+-4]; ld.global.u32 %r4, [%rd2]; ld.global.u32 %r5, [%rd2+4];"
               "mad.lo.s32 %r6, %r3, %r4, %r5; st.global.u32 [%rd2+4096], %r6;");
  EXPECT_EQ(checks_in(code), 2);
}

TEST(FastPaths, AShuffleInAWholeWarpNeverStops) {
  const ir::Kernel kernel = prepared("shfl.sync.bfly.b32 %r3, %r1, 1, 31, -1; st.global.u32 [%rd0], %r3;");
  EXPECT_EQ(analysis::Plan(kernel, true).frame.stops().size(), 1);
}

}  // namespace
}  // namespace gridlock
