// Wherever the model says that the schedule does not matter, gridlock must reach the model's verdict.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <map>

#include "generated/generator.h"
#include "generated/model.h"
#include "generated/random.h"
#include "generated/trial.h"

namespace gridlock::generated {
namespace {

constexpr uint64_t kQuickCount = 150;

// Empty if gridlock is right.
std::string fault_in(const Trial& trial, const Judgement& judgement) {
  const std::string_view outcome = judgement.verdict == Verdict::kAlwaysPasses ? "pass" : "hang";
  if (trial.outcome != outcome) return fmt::format("the outcome is '{}', not '{}'", trial.outcome, outcome);
  if (outcome == "hang" && !judgement.causes.contains(trial.cause)) {
    return fmt::format("the cause is '{}', not one of {}", trial.cause, judgement.causes);
  }
  if (outcome == "pass" && !judgement.final_memories.contains(trial.memory)) {
    return fmt::format("memory is not one of {}", judgement.final_memories);
  }
  return "";
}

TEST(Generated, VerdictsAgreeWithTheModel) {
  const auto [first, count] = Seeds::from_environment(kQuickCount);
  std::map<std::string, unsigned> tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const Program program = generate(seed);
    const Judgement judgement = judge(program, Order::kIndex);
    if (judgement.verdict != Verdict::kAlwaysPasses && judgement.verdict != Verdict::kAlwaysHangs) {
      ++tally[judgement.verdict == Verdict::kDependsOnSchedule ? "depends on the schedule" : "not judged"];
      continue;
    }
    const std::string file = fmt::format(GRIDLOCK_BUILD_DIR "/tests/generated/{}.ptx", seed);
    const Trial trial = try_under_gridlock(program, {"run", "--time-limit", "10"}, file);
    const std::string fault = fault_in(trial, judgement);
    if (fault.empty()) {
      std::filesystem::remove(file);
      ++tally[trial.cause.empty() ? trial.outcome : trial.cause];
    } else {
      ADD_FAILURE() << fmt::format("seed {}: {}\n{}", seed, fault, trial.transcript);
      ++tally["wrong"];
    }
  }
  fmt::print("{}\n", tally);
}

}  // namespace
}  // namespace gridlock::generated
