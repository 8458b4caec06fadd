#include <fmt/core.h>

#include "lower/call_plan.h"
#include "lower/lowered.h"
#include "lower/one_thread.h"
#include "support/error.h"

namespace gridlock::lower {
namespace {

using ptx::throws;
using testing::ElementsAre;

// %r1 = function(%r0), as nvcc writes it.
std::string call(const std::string& function, const std::string& prototype = "") {
  return "{ .param .b32 in; .param .b32 out; st.param.b32 [in], %r0; call (out), " + function + ", (in)" + prototype +
         "; ld.param.b32 %r1, [out]; }";
}

// Takes %r0 and returns %r1.
std::string function(const std::string& name, const std::string& statements) {
  return ".func (.param .b32 result) " + name + "(.param .b32 x) { .reg .b32 %r<9>; .reg .pred %p<2>;" +
         "ld.param.b32 %r0, [x];" + statements + "DONE: st.param.b32 [result], %r1; ret; }";
}

constexpr const char* kStoreResult = "st.global.u32 [0], %r1;";

TEST(Calls, InlinedCopiesHaveTheirOwnRegistersAndLocals) {
  const std::string triple = function("triple",
                                      ".local .b32 own; st.local.b32 [own], %r0; ld.local.b32 %r2, [own];"
                                      "mul.lo.u32 %r1, %r2, 3;");
  const ir::Kernel kernel =
      lowered(call("triple") + kStoreResult + "mov.b32 %r0, %r1;" + call("triple") + kStoreResult, triple);
  EXPECT_THAT(run_one_thread(kernel, 5).stored, ElementsAre(15, 45));
  EXPECT_TRUE(kernel.services.empty());
}

TEST(Calls, TakeRegistersAndConstants) {
  const std::string functions = R"(.func (.reg .b32 sum) sum_to(.reg .b32 n, .reg .pred twice) {
    .reg .pred p; .reg .b32 less;
    mov.b32 sum, 0; setp.eq.u32 p, n, 0; @p ret;
    sub.u32 less, n, 1; call (sum), sum_to, (less, twice); add.u32 sum, sum, n; @twice add.u32 sum, sum, n; }
    .func (.reg .b32 r) next(.reg .b32 n) { add.u32 r, n, 1; })";
  const ir::Kernel kernel = lowered(
      "call (%r0), next, (%r0); call (%r1), sum_to, (%r0, 0); call (%r2), sum_to, (3, 1);"
      "st.global.v2.u32 [0], {%r1, %r2};",
      functions);
  EXPECT_THAT(run_one_thread(kernel, 9).stored, ElementsAre(55, 12));
}

TEST(Calls, RecursionKeepsRegistersAndLocalsOfEachCall) {
  const auto fibonacci = [](const std::string& name, const std::string& other) {
    return function(
        name, ".local .b32 first; mov.b32 %r1, %r0; setp.lt.u32 %p0, %r0, 2; @%p0 bra DONE; sub.u32 %r0, %r0, 1;" +
                  call(other) + "st.local.b32 [first], %r1; sub.u32 %r0, %r0, 1;" + call(name) +
                  "ld.local.b32 %r2, [first]; add.u32 %r1, %r1, %r2;");
  };
  const ir::Kernel kernel = lowered(call("even") + kStoreResult, fibonacci("even", "odd") + fibonacci("odd", "even"));
  EXPECT_THAT(run_one_thread(kernel, 12).stored, ElementsAre(144));
  EXPECT_EQ(run_one_thread(kernel, 1'000'000).service, "stack_overflow");
}

TEST(Calls, InliningStopsAtItsBudget) {
  constexpr int kLevels = 40;
  // Each level calls the one below twice, but above level 4 the second call is skipped.
  std::string functions = function("f0", "add.u32 %r1, %r0, 1;");
  for (int level = 1; level <= kLevels; ++level) {
    const std::string inner = call(fmt::format("f{}", level - 1));
    functions += function(fmt::format("f{}", level),
                          fmt::format("{0} mov.b32 %r0, %r1; {1} {0}", inner, level <= 4 ? "" : "@!%p0 bra DONE;"));
  }
  const ir::Kernel kernel = lowered(call(fmt::format("f{}", kLevels)) + kStoreResult, functions);
  EXPECT_LE(kernel.positions.size(), kInliningBudget + 1);
  EXPECT_THAT(run_one_thread(kernel, 100).stored, ElementsAre(116));
}

TEST(Calls, PointersReachTheFunctionsThatFit) {
  const std::string functions = function("twice", "add.u32 %r1, %r0, %r0;") +
                                function("square", "mul.lo.u32 %r1, %r0, %r0;") + function("never_taken", "unknown;") +
                                ".func other() { unknown; } .global .u64 taken = other;";
  const ir::Kernel kernel = lowered(
      "setp.eq.u32 %p0, %r0, 3; mov.u64 %rd0, twice; @%p0 mov.u64 %rd0, square; setp.eq.u32 %p0, %r0, 0; @%p0 mov.u64 "
      "%rd0, 0;"
      "type: .callprototype (.param .b32 _) _ (.param .b32 _);" +
          call("%rd0", ", type") + kStoreResult,
      functions);
  EXPECT_THAT(run_one_thread(kernel, 3).stored, ElementsAre(9));
  EXPECT_THAT(run_one_thread(kernel, 4).stored, ElementsAre(8));
  EXPECT_EQ(run_one_thread(kernel, 0).service, "bad_call");
}

TEST(Calls, ReturningFreesWhatAllocaTook) {
  const std::string takes =
      function("takes", "alloca.u32 %r2, %r0, 16; st.local.b32 [%r2], %r0; ld.local.b32 %r1, [%r2];");
  const ir::Kernel kernel = lowered(
      "AGAIN:" + call("takes") + "add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 100; @%p0 bra AGAIN;" + kStoreResult,
      takes);
  EXPECT_THAT(run_one_thread(kernel, 4096).stored, ElementsAre(4096));
  EXPECT_EQ(run_one_thread(kernel, 0xfffffff0).service, "stack_overflow");
}

TEST(Calls, CrossModules) {
  const std::array texts{
      ptx::module_text(".extern .func (.param .b32 r) far(.param .b32 x);" + function("own", "mov.b32 %r1, 1;") +
                       ".visible .entry k() { .reg .b32 %r<2>;" + call("far") + kStoreResult + call("own") +
                       kStoreResult + "}"),
      ptx::module_text(function("own", "mov.b32 %r1, 2;") + ".visible " + function("far", call("own")))};
  EXPECT_THAT(run_one_thread(lower_kernel(texts, "k", {}), 0).stored, ElementsAre(2, 1));
}

TEST(Calls, NameWhatIsMissing) {
  EXPECT_THAT([] { lowered("call f;", ".extern .func f();"); }, throws<Unsupported>("the device function f"));
  EXPECT_THAT([] { lowered("call f;"); }, throws<InputError>("`f` is not a declared device function"));
  EXPECT_THAT([] { lowered("call f, (%r0);", ".func f() {}"); }, throws<InputError>("do not fit"));
}

}  // namespace
}  // namespace gridlock::lower
