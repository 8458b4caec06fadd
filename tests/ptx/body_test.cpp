#include "ptx/body.h"

#include <bit>

#include "ptx/constant.h"
#include "ptx/source.h"
#include "support/error.h"

namespace gridlock::ptx {
namespace {

using enum Operand::Kind;

class BodyTest : public testing::Test {
 protected:
  Body parse(const std::string& statements) {
    module_ = scan_module(module_text(".entry k() {" + statements + "}"));
    return parse_body(module_, module_.functions[0]);
  }
  auto parsing(const std::string& statements) {
    return [=, this] { parse(statements); };
  }
  uint64_t bits_of(const std::string& constant, Type type = Type::kU64) {
    return constant_bits(parse("op " + constant + ";").statements[0].operands[0], type);
  }

 private:
  Module module_;
};

TEST_F(BodyTest, ReadsEveryShapeOfOperand) {
  const Body body = parse(R"(.reg .b32 %r<4>; .reg .pred p; .reg .v2 .f32 v;
    @!p op.shared::cta .u32 %r1|p, {_, v.y}, [%r2+-4], [table+8, {%r3}], %tid.x, -%r1.b2, v;)");
  const Statement& statement = body.statements.at(0);
  const std::vector<Operand>& operands = statement.operands;
  EXPECT_EQ(statement.name(), "op");
  EXPECT_EQ(statement.opcode, "op.shared::cta .u32");
  EXPECT_TRUE(statement.guard->negated);
  ASSERT_EQ(operands.size(), 7);
  EXPECT_EQ(operands[0].parts.at(1).index, statement.guard->index);
  EXPECT_EQ(operands[1].parts.at(0).kind, kSink);
  EXPECT_EQ(operands[1].parts.at(1).index, operands[6].parts.at(1).index);
  EXPECT_EQ(operands[2].parts.at(0).value, -4);
  EXPECT_EQ(operands[3].parts.at(0).name, "table");
  EXPECT_EQ(operands[3].parts.at(1).kind, kVector);
  EXPECT_EQ(operands[4].selector, "x");
  EXPECT_TRUE(operands[5].negated);
  EXPECT_EQ(operands[5].selector, "b2");
}

TEST_F(BodyTest, EvaluatesConstants) {
  EXPECT_EQ(bits_of("0xFFFFFFFFFFFFFFFFU"), ~uint64_t{0});
  EXPECT_EQ(bits_of("017 + 0b11 * (WARP_SZ >> 3) - 1"), 26);
  EXPECT_EQ(bits_of("1 < 2 ? ~0 & 0x1e-1 : 9"), 29);
  EXPECT_EQ(bits_of("-0f3F800000", Type::kF64), std::bit_cast<uint64_t>(-1.0));
  EXPECT_EQ(bits_of("0d3FF8000000000000", Type::kF32), std::bit_cast<uint32_t>(1.5F));
  EXPECT_EQ(bits_of("2.5e-1", Type::kF32), std::bit_cast<uint32_t>(0.25F));
  EXPECT_EQ(bits_of("0f7FA00001", Type::kB32), 0x7fa00001);
}

TEST_F(BodyTest, BracesKeepRegistersAndLabelsApart) {
  const Body body = parse(R"(.reg .b32 t;
    { .reg .b32 t; AGAIN: op t, AGAIN, OUT; }
    { op t, AGAIN, OUT; AGAIN: }
    UNUSED: op; OUT:)");
  const auto& first = body.statements.at(0).operands;
  const auto& second = body.statements.at(1).operands;
  EXPECT_NE(first[0].index, second[0].index);
  EXPECT_EQ(body.labels.at(first[1].index).statement, 0);
  EXPECT_EQ(body.labels.at(second[1].index).statement, 2);
  EXPECT_EQ(first[2].index, second[2].index);
  EXPECT_EQ(body.labels.size(), 3);
}

TEST_F(BodyTest, MakesOnlyTheRegistersThatAreUsed) {
  const Body body = parse(".reg .b32 %r<4000000000>; .reg .b16 %r1x<2>; op %r7, %r7, %r1x1, %r1x2;");
  EXPECT_THAT(body.registers, testing::ElementsAre(Type::kB32, Type::kB16));
  EXPECT_EQ(body.statements[0].operands[3].kind, kSymbol);
}

TEST_F(BodyTest, SaysWhereItFails) {
  EXPECT_THAT(parsing("\nop 1 2;"), throws<InputError>("PTX line 3 (`op 1 2;}`): expected `;`, found `2`"));
  EXPECT_THAT(parsing("A: A: ret;"), throws<InputError>("`A` is defined twice"));
  EXPECT_THAT(parsing("op 1/0;"), throws<InputError>("divides by zero"));
  EXPECT_THAT(parsing("op 99999999999999999999;"), throws<InputError>("at most 64 bits"));
  EXPECT_THAT(parsing("op " + std::string(100'000, '(') + ";"), throws<InputError>("nested too deeply"));
  EXPECT_THAT(parsing("op " + std::string(100'000, '[') + ";"), throws<InputError>("nested too deeply"));
}

}  // namespace
}  // namespace gridlock::ptx
