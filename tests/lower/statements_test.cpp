#include <algorithm>
#include <random>

#include "lower/lowered.h"
#include "lower/one_thread.h"
#include "support/error.h"

namespace gridlock::lower {
namespace {

using ptx::throws;
using testing::ElementsAre;
using testing::FieldsAre;

auto lowering(const std::string& statements) {
  return [=] { lowered(statements); };
}

std::vector<ir::Instruction> all_of(const ir::Kernel& kernel, ir::Op op) {
  std::vector<ir::Instruction> found;
  for (const ir::Block& block : kernel.blocks) {
    std::ranges::copy_if(block.instructions, std::back_inserter(found), [&](const auto& one) { return one.op == op; });
  }
  return found;
}

TEST(Guards, SelectWhenPureAndBranchOtherwise) {
  const std::string test = "setp.ne.u32 %p0, %r0, 0; mov.b32 %r1, 7;";
  const ir::Kernel pure = lowered(test + "@%p0 add.u32 %r1, %r1, 1; st.global.u32 [0], %r1;");
  EXPECT_EQ(pure.blocks.size(), lowered("").blocks.size());
  EXPECT_THAT(run_one_thread(pure, 0).stored, ElementsAre(7));
  EXPECT_THAT(run_one_thread(pure, 1).stored, ElementsAre(8));

  const ir::Kernel impure = lowered(test + "@!%p0 st.global.u32 [0], 1; @%p0 exit; st.global.u32 [0], 2;");
  EXPECT_THAT(run_one_thread(impure, 0).stored, ElementsAre(1, 2));
  EXPECT_THAT(run_one_thread(impure, 1).stored, ElementsAre());
}

TEST(Branches, FollowATable) {
  const ir::Kernel kernel = lowered(R"(table: .branchtargets C, A, B, A, END; brx.idx %r0, table;
    A: st.global.u32 [0], 1; B: st.global.u32 [0], 2; ret; C: st.global.u32 [0], 3; END:)");
  const std::vector<uint64_t> expected[] = {{3}, {1, 2}, {2}, {1, 2}, {}};
  for (unsigned index = 0; index < 5; ++index) EXPECT_EQ(run_one_thread(kernel, index).stored, expected[index]);
}

TEST(Operands, WiderRegistersTruncateAndExtend) {
  const ir::Kernel kernel = lowered(R"(.local .b32 x; .reg .b128 wide; .reg .b16 %h<4>;
    st.local.u8 [x], %r0; ld.local.s8 %rd0, [x]; ld.local.u8 %rd1, [x];
    mov.b128 wide, {1, 2, %r0, 4}; mov.b128 {_, %rd2}, wide; mov.b64 {%h0, %h1, %h2, %h3}, %rd2; mov.b32 %r1, {%h2, %h0};
    mov.u32 %r2, %ntid.y; st.global.v2.u64 [0], {%rd0, %rd1}; st.global.v2.u32 [0], {%r1, %r2};)");
  EXPECT_THAT(run_one_thread(kernel, 0x1fe).stored, ElementsAre(uint64_t(-2), 0xfe, 0x01fe0004, 2));
}

TEST(Modifiers, AreASet) {
  const auto atomics =
      all_of(lowered("atom.add.release.cta.shared.u32 %r1, [%rd0], 1; atom.shared.cta.release.add.u32 %r1, [%r0], 1;"),
             ir::Op::kAtomic);
  for (const ir::Instruction& atomic : atomics) {
    EXPECT_THAT(atomic.access,
                FieldsAre(abi::Space::kShared, abi::Order::kRelease, abi::Scope::kBlock, abi::Atomic::kAdd));
  }
  EXPECT_EQ(atomics.size(), 2);
}

TEST(Meetings, PairUpByKind) {
  const auto meetings = all_of(lowered("vote.sync.ballot.b32 %r1, %p0, -1; vote.ballot.sync.b32 %r2, %p1, %r0;"
                                       "vote.sync.any.pred %p2, %p0, -1;"),
                               ir::Op::kMeet);
  EXPECT_EQ(meetings.at(0).immediate, meetings.at(1).immediate);
  EXPECT_NE(meetings.at(0).immediate, meetings.at(2).immediate);
}

TEST(SharedMemory, HoldsWhatTheKernelReaches) {
  const ir::Kernel kernel =
      lowered("mov.u32 %r1, dynamic; mov.u32 %r1, second; mov.u32 %r1, first;",
              ".extern .shared .align 64 .b8 dynamic[]; .shared .b8 first[3], unused[9]; .shared .u64 second;");
  EXPECT_THAT(kernel.shared,
              ElementsAre(FieldsAre("first", 1024, 3), FieldsAre("second", 1032, 8), FieldsAre("dynamic", 1088, 0)));
  EXPECT_EQ(kernel.shared_end, 1088);
}

TEST(Positions, AreTheInnermostLineThatTheUserWrote) {
  const ir::Kernel kernel =
      lowered(R"(membar.gl;
    .loc 1 10 3
    .loc 1 4 5, function_name $a, inlined_at 1 10 3
    .loc 2 99 1, function_name $b+8, inlined_at 1 4 5
    membar.gl;
    .loc 1 11 3
    call f;
    .loc 2 50 1
    call f;)",
              R"(.file 1 "/home/cuda-work/include/mine.cuh" .file 2 "/x/bin/../include/sm_30.hpp" )"
              R"(.func f() { .loc 2 70 1 membar.gl; })");
  std::vector<SourceLine> lines;
  std::vector<uint32_t> numbers;
  for (const ir::Instruction& fence : all_of(kernel, ir::Op::kFence)) {
    lines.push_back(kernel.positions[fence.position].where);
    numbers.push_back(kernel.positions[fence.position].instruction);
  }
  const std::string mine = "/home/cuda-work/include/mine.cuh";
  EXPECT_THAT(lines, ElementsAre(SourceLine{"", 3, 0, "membar.gl;"}, SourceLine{mine, 4, 5}, SourceLine{mine, 11, 3},
                                 SourceLine{"/x/bin/../include/sm_30.hpp", 70, 1}));
  EXPECT_NE(numbers[1], numbers[2]);
  EXPECT_EQ(numbers[2], numbers[3]);
}

TEST(Errors, NameTheInstructionAndItsPlace) {
  EXPECT_THAT(lowering("frobnicate.u32 %r1;"),
              throws<Unsupported>("the PTX instruction frobnicate.u32, at PTX line 3"));
  EXPECT_THAT(lowering("ld.global.L9.u32 %r1, [0];"), throws<Unsupported>("ld.global.L9.u32"));
  EXPECT_THAT([] { lowered(".loc 1 7 1\ncall f;", ".file 1 \"a.cu\" .func f() { tex.2dms; }"); },
              throws<Unsupported>("tex.2dms, at a.cu:7, PTX line 2"));
  EXPECT_THAT(lowering("mov.b32 %r1;"),
              throws<InputError>("PTX line 3 (`mov.b32 %r1;`): mov.b32 does not take 1 operands"));
  EXPECT_THAT(lowering("mov.b32 %r1, %r99;"), throws<InputError>("`%r99` has not been declared"));
  EXPECT_THAT(lowering("@%r1 ret;"), throws<InputError>("`%r1` is a .b32 register, not a .pred"));
  EXPECT_THAT(lowering("bra NOWHERE;"), throws<InputError>("`NOWHERE` is not a label"));
  EXPECT_THAT(lowering("ld.global.v2.u32 %r1, [0];"), throws<InputError>("expected 2 destinations, found 1"));
  EXPECT_THAT([] { lower_kernel({}, "k", {}); }, throws<InputError>("no kernel named `k`"));
}

TEST(Errors, AreAllThatDamagedTextCauses) {
  const std::string declarations =
      ".global .u32 g[2] = {1, 2}; .func (.param .b32 r) f(.param .b32 x) { call (r), f, (x); }";
  const std::string statements = R"(.shared .align 8 .b64 s[4]; .reg .b128 q; L: .loc 1 2 3
    { .param .b32 a; .param .b32 b; st.param.b32 [a], %r0; call (b), f, (a); } @!%p1 bra L;
    ld.global.v2.u32 {%r1, _}, [g+4]; mov.b128 q, {%rd1, %rd2}; atom.cas.b128 q, [%rd1], q, q;
    shfl.sync.up.b32 %r1|%p1, %r2, 1, 0, -1; bar.red.and.pred %p1, 0, !%p2; cvta.shared.u64 %rd1, s;
    mbarrier.arrive.shared.b64 _, [s]; cp.async.ca.shared.global [s], [g], 4, %r1; mov.u32 %r1, %tid.x;)";
  const std::string alphabet = "{}[](),;|_-!@.:<>%0189 rpsLq\"";
  std::mt19937 random(1);
  unsigned refused = 0;
  constexpr unsigned kRounds = 3000;
  for (unsigned round = 0; round < kRounds; ++round) {
    std::array parts{statements, declarations};
    std::string& part = parts[random() % 4 / 3];
    const size_t start = random() % part.size();
    const size_t removed = random() % 6;
    part.replace(start, removed, std::string(random() % 2, alphabet[random() % alphabet.size()]));
    try {
      lowered(parts[0], parts[1]);
    } catch (const InputError&) {
      ++refused;
    } catch (const Unsupported&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, kRounds / 2);
  EXPECT_LT(refused, kRounds);
}

}  // namespace
}  // namespace gridlock::lower
