#include <gtest/gtest.h>

#include "compiler/prepared.h"

namespace gridlock {
namespace {

using analysis::Shape;

// Of %r3, or of %rd3 if `wide`.
Shape shape_of(const std::string& statements, Dim3 block_size = {256}, bool wide = false) {
  const ir::Kernel kernel =
      prepared(statements + (wide ? "st.global.u64 [%rd0], %rd3;" : "st.global.u32 [%rd0], %r3;"), block_size);
  return analysis::Plan(kernel, true).divergence.shape(all_of_op(kernel, ir::Op::kStore).back()->operands[1]);
}

TEST(Shapes, AScaledThreadIndexHasConstantOffsets) {
  const Shape shape = shape_of("mad.lo.s32 %r3, %r1, 12, %r0;");
  ASSERT_TRUE(shape.is_affine());
  EXPECT_EQ(shape.offsets[31], 31 * 12);
}

TEST(Shapes, TheWarpsNumberIsUniformHoweverItIsSpelled) {
  EXPECT_TRUE(shape_of("shr.u32 %r3, %r1, 5;").is_uniform());
  EXPECT_TRUE(shape_of("div.s32 %r3, %r1, 96;").is_uniform());
  EXPECT_TRUE(shape_of("setp.lt.s32 %p1, %r1, 64; selp.u32 %r3, %r0, 7, %p1;").is_uniform());
  EXPECT_FALSE(shape_of("setp.lt.s32 %p1, %r1, 65; selp.u32 %r3, %r0, 7, %p1;").is_affine());
}

TEST(Shapes, EachRowOfANarrowBlockHasItsOwnBase) {
  const Shape shape = shape_of("mad.lo.s32 %r3, %r2, %r0, %r1;", {16, 16});
  ASSERT_TRUE(shape.is_affine());
  EXPECT_EQ(shape.group, 16);
  EXPECT_EQ(shape.offsets[17], 1);
}

TEST(Shapes, AWidenedIndexIsExactOnlyIfItCannotWrap) {
  EXPECT_TRUE(shape_of("mad.lo.s32 %r4, %r0, 256, %r1; cvt.s64.s32 %rd3, %r4;", {256}, true).is_affine());
  EXPECT_EQ(shape_of("add.s32 %r4, %r1, -1; cvt.u64.u32 %rd3, %r4;", {256}, true).kind,
            Shape::Kind::kAffineUnlessWrapped);
}

TEST(Shapes, ACounterVariesOnlyAfterLanesLeaveItsLoopApart) {
  const auto counted_to = [](const std::string& limit) {
    return shape_of("mov.u32 %r3, 0; L: add.s32 %r3, %r3, 1; setp.lt.s32 %p1, %r3, " + limit + "; @%p1 bra L;");
  };
  EXPECT_TRUE(counted_to("%r0").is_uniform());
  EXPECT_EQ(counted_to("%r1").kind, Shape::Kind::kVarying);
}

}  // namespace
}  // namespace gridlock
