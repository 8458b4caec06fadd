#include "checks/clock.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace gridlock::checks {
namespace {

TEST(Clock, AgreesWithAMapUnderRandomJoins) {
  constexpr size_t kClocks = 8;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::array<Clock::Agent, 64> agents{};
  for (Clock::Agent& agent : agents) agent = random() >> random() % 64;
  std::array<Clock, kClocks> clocks;
  std::array<std::map<Clock::Agent, uint32_t>, kClocks> models;

  for (int step = 0; step < 3000; ++step) {
    const size_t one = random() % kClocks;
    const size_t other = random() % kClocks;
    if (step % 7 == 0) {
      clocks[one] = {};
      models[one].clear();
    } else if (step % 3 == 0) {
      clocks[one].join(clocks[other]);
      for (const auto& [agent, time] : models[other]) models[one][agent] = std::max(models[one][agent], time);
    } else {
      const Clock::Agent agent = agents[random() % agents.size()];
      const uint32_t time = random() % 1000;
      clocks[one].raise(agent, time);
      models[one][agent] = std::max(models[one][agent], time);
    }
    for (const Clock::Agent agent : agents) ASSERT_EQ(clocks[other].time_of(agent), models[other][agent]) << step;
  }
}

}  // namespace
}  // namespace gridlock::checks
