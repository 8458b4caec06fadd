// `explore` must find a hang where the model finds that only some schedules have one, and none where none has.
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

constexpr uint64_t kQuickCount = 40;

TEST(Generated, ExploreFindsWhatTheModelFinds) {
  const auto [first, count] = Seeds::from_environment(kQuickCount);
  std::map<std::string, unsigned> tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const Program program = generate(seed);
    const Judgement judgement = judge(program, Order::kAny);
    const bool can_hang = judgement.verdict == Verdict::kDependsOnSchedule;
    if (!can_hang && judgement.verdict != Verdict::kAlwaysPasses) continue;

    std::vector<std::string> options{"explore", "--order", "any", "--time-limit", "10"};
    if (!can_hang) options.insert(options.end(), {"--runs", "16"});
    const std::string file = fmt::format(GRIDLOCK_BUILD_DIR "/tests/generated/explored-{}.ptx", seed);
    const Trial trial = try_under_gridlock(program, options, file);
    if (can_hang ? trial.outcome == "hang" && judgement.causes.contains(trial.cause) : trial.outcome == "pass") {
      std::filesystem::remove(file);
      ++tally[can_hang ? "found" : "passed"];
    } else {
      ADD_FAILURE() << fmt::format("seed {}: '{}' '{}', and the model's causes are {}\n{}", seed, trial.outcome,
                                   trial.cause, judgement.causes, trial.transcript);
      ++tally[can_hang && trial.outcome == "pass" ? "missed" : "wrong"];
    }
  }
  fmt::print("{}\n", tally);
}

}  // namespace
}  // namespace gridlock::generated
