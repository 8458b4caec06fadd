// No recording has the instructions that came after the H100. Each is checked against older ones, or against its
// definition.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "conformance/run_forms.h"
#include "conformance/suite/forms.h"
#include "conformance/suite/operands.h"

namespace gridlock::conformance {
namespace {

const Target kBlackwell{.gpu = "rtx-pro-6000", .architecture = "sm_120a"};

// Each line is two forms with ` == ` between them.
void expect_alike(const std::string& lines) {
  std::vector<std::string> forms;
  for (const std::string& line : expand_forms(lines)) {
    const size_t middle = line.find(" == ");
    forms.insert(forms.end(), {line.substr(0, middle), line.substr(middle + 4)});
  }
  const std::vector<Results> results = run_forms(forms, kBlackwell);
  for (size_t i = 0; i < forms.size(); i += 2) EXPECT_TRUE(results[i] == results[i + 1]) << forms[i];
}

TEST(Blackwell, PairsOfSinglesAreTwoOperations) {
  expect_alike(R"(
O = add|sub|mul
M = rn|rm|rz.ftz
X = mov.b64 %a, {<f32, <f32}; mov.b64 %b, {<f32, <f32}
$X; $O.$M.f32x2 %a, %a, %b; mov.b64 {%r, >f32}, %a == $X; mov.b64 {%r, %s}, %b; mov.b64 {_, %r}, %a; $O.$M.f32 >f32, %r, %s
$X; fma.$M.f32x2 %a, %a, %b, %a; mov.b64 {>f32, %r}, %a == $X; cvt.u32.u64 %r, %a; cvt.u32.u64 %s, %b; fma.$M.f32 >f32, %r, %s, %r
)");
}

TEST(Blackwell, MixedPrecisionWidensFirst) {
  expect_alike(R"(
O = add|sub
M = rn|rp|rz.sat
H = f16|bf16
$O.$M.f32.$H >f32, <$H, <f32 == cvt.f32.$H %r, <$H; $O.$M.f32 >f32, %r, <f32
fma.$M.f32.$H >f32, <$H, <$H, <f32 == cvt.f32.$H %r, <$H; cvt.f32.$H %s, <$H; fma.$M.f32 >f32, %r, %s, <f32
)");
}

TEST(Blackwell, MinimumOfThreeIsTwoMinimums) {
  expect_alike(R"(
O = min|max|min.NaN|max.ftz.NaN
$O.f32 >f32, <f32, <f32, <f32 == $O.f32 %r, <f32, <f32; $O.f32 >f32, %r, <f32
max.abs.f32 >f32, <f32, <f32, <f32 == abs.f32 %r, <f32; abs.f32 %s, <f32; max.f32 %r, %r, %s; abs.f32 %s, <f32; max.f32 >f32, %r, %s
)");
}

// In a byte, e2m1 is e2m3 without its last two bits. The scales 0x80 and 0x7e are 2 and 1/2.
TEST(Blackwell, ProductsOfMinifloatsAgreeWithEachOther) {
  expect_alike(R"(
X = and.b32 %r, <bits, 0x3c3c3c3c; and.b32 %s, <bits, 0x3c3c3c3c
M = mma.sync.aligned.m16n8k32.row.col
O = {>f32*4}, {%r, %s, %s, %r}, {%s, %r}, {<whole_f32*4}
$X; $M.kind::f8f6f4.f32.e2m1.e2m1.f32 $O == $X; $M.kind::f8f6f4.f32.e2m3.e2m3.f32 $O
$X; .reg .b32 %scales; mov.b32 %scales, 0x7e008000; $M.kind::mxf8f6f4.block_scale.f32.e3m2.e4m3.f32.ue8m0 $O, %scales, {1, 0}, %scales, {3, 2} == $X; $M.kind::f8f6f4.f32.e3m2.e4m3.f32 $O
)");
}

double value_of(FloatFormat format, uint64_t code) {
  const int exponent = std::max(1, static_cast<int>(code >> format.fraction_bits));
  return std::ldexp(code - (exponent - 1) * format.smallest_normal(), exponent - format.bias() - format.fraction_bits);
}

double nearest(FloatFormat format, float number) {
  if (std::isnan(number)) return value_of(format, format.largest());
  uint64_t code = 0;
  for (; code < format.largest(); ++code) {
    const double middle = (value_of(format, code) + value_of(format, code + 1)) / 2;
    if (std::abs(number) < middle || (std::abs(number) == middle && code % 2 == 0)) break;
  }
  return std::copysign(value_of(format, code), number);
}

TEST(Blackwell, MinifloatsRoundToTheNearestOfTheirNumbers) {
  for (const auto& [name, format] : {std::pair{"e2m1", kE2m1}, {"e2m3", kE2m3}, {"e3m2", kE3m2}}) {
    const std::string there_and_back = fmt::format(
        ".reg .b{1} %pair; cvt.rn.satfinite.{0}x2.f32 %pair, <f32, <f32; cvt.rn.f16x2.{0}x2 %r, %pair; "
        "mov.b32 {{_, %h}}, %r; cvt.f32.f16 >f32, %h",
        name, format.bits() == 4 ? 8 : 16);
    const Results results = run_forms({there_and_back}, kBlackwell)[0];
    for (size_t i = 0; i < results.size(); ++i) {
      const auto number = std::bit_cast<float>(static_cast<uint32_t>(operands("f32", 0)[i]));
      ASSERT_EQ(results[i], std::bit_cast<uint32_t>(static_cast<float>(nearest(format, number))))
          << name << " " << number;
    }
  }
}

TEST(Blackwell, ScalesAreThePowersOfTwoAroundANumber) {
  const std::vector<Results> results = run_forms(
      expand_forms(
          "cvt.(rz|rp).ue8m0x2.f32 %h, <f32, <f32; cvt.rn.bf16x2.ue8m0x2 %r, %h; and.b32 >f32, %r, 0xffff0000"),
      kBlackwell);
  const auto single = [](uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); };
  for (size_t i = 0; i < kMostCases; ++i) {
    const float size = std::abs(single(operands("f32", 0)[i]));
    if (!(size <= 0x1p127F)) continue;
    const float below = std::ldexp(1.0F, std::max(std::ilogb(size), -127));
    ASSERT_EQ(single(results[0][i]), below) << size;
    ASSERT_EQ(single(results[1][i]), below < size ? 2 * below : below) << size;
  }
}

}  // namespace
}  // namespace gridlock::conformance
