#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "gpu/catalogue.h"
#include "timeline/chart.h"
#include "timeline/curves.h"
#include "timeline/log.h"

namespace gridlock::timeline {
namespace {

TEST(TimelineLog, KeepsWholeEventsUpToItsLimit) {
  const ScratchFolder folder;
  LogWriter writer(folder.path() / "log", 4096);
  Serial written = 0;
  while (writer.append(Placed{written, {4, 5, 6}})) ++written;
  EXPECT_FALSE(writer.append(Finished{}));

  const Log log(folder.path() / "log");
  Serial read = 0;
  log.for_each([&](const Event& event) { EXPECT_EQ(std::get<Placed>(event).serial, read++); });
  EXPECT_GT(written, 50);
  EXPECT_EQ(read, written);
  EXPECT_TRUE(log.is_cut_short());
}

TEST(TimelineChart, MergingLosesNoBarAndKeepsLanesApart) {
  std::mt19937 random(1);
  std::vector<Chart> charts{{.rows = std::vector<Row>(3), .end = 101'000}};
  Chart& chart = charts[0];
  for (int count = 0; count < 5000; ++count) {
    const Nanoseconds start = random() % 100'000;
    chart.bars.push_back(
        {.start = start, .end = start + 1 + random() % 1000, .row = static_cast<uint32_t>(random() % 3)});
  }
  assign_lanes(chart);
  merge_bars(charts, 1000);

  EXPECT_LE(chart.bars.size(), 1000);
  uint32_t merged = 0;
  std::map<std::pair<uint32_t, uint32_t>, Nanoseconds> free_at;
  for (const Bar& bar : chart.bars) {
    merged += bar.merged;
    EXPECT_LE(std::exchange(free_at[{bar.row, bar.lane}], bar.end), bar.start);
  }
  EXPECT_EQ(merged, 5000);
}

TEST(TimelineCurves, AgreeWithOccupancyEverywhere) {
  const auto height = [](const Curve& curve, uint32_t value) {
    return std::prev(std::ranges::upper_bound(curve, value, {}, &Curve::value_type::first))->second;
  };
  std::mt19937 random(2);
  for (const gpu::Gpu& gpu : gpu::catalogue()) {
    const gpu::BlockNeeds needs{.threads = 96, .registers = 20, .dynamic_shared = 1000};
    const Curves curves = occupancy_curves(gpu, needs);
    for (int round = 0; round < 50; ++round) {
      gpu::BlockNeeds varied = needs;
      varied.dynamic_shared = random() % curves.shared.back().first;
      EXPECT_EQ(height(curves.shared, varied.dynamic_shared), occupancy(gpu, varied).resident_blocks_per_sm);
      varied = needs;
      varied.registers = 1 + random() % gpu.arch.regs_per_thread;
      EXPECT_EQ(height(curves.registers, varied.registers), occupancy(gpu, varied).resident_blocks_per_sm);
    }
  }
}

}  // namespace
}  // namespace gridlock::timeline
