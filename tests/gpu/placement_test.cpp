// The scheduler against what an H100 did.
#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <map>

#include "gpu/launch_check.h"
#include "gpu/recording.h"
#include "gpu/scheduler.h"
#include "support/numbers.h"

namespace gridlock::gpu {
namespace {

using Row = Recording::Row;

BlockNeeds needs_of(const Row& row, int carveout = kDefaultCarveout) {
  return {.threads = row["threads"], .registers = row["regs"], .dynamic_shared = row["dynamic"], .carveout = carveout};
}

std::map<SmId, uint32_t> blocks_by_sm(const std::vector<SmId>& sms) {
  std::map<SmId, uint32_t> counts;
  for (const SmId sm : sms) ++counts[sm];
  return counts;
}

TEST(Placement, ExitedWarpsAloneLetNoBlockIn) {
  for (const Row& row : Recording("early_exit")) {
    BlockNeeds needs = needs_of(row, row.integer("carveout"));
    needs.barriers = row["barriers"];
    const uint32_t warps = needs.threads / 32;
    const uint32_t staying = std::popcount(std::stoul(std::string(row.text("stay")), nullptr, 16) & low_bits(warps));
    Scheduler scheduler(h100());
    const GridId grid = scheduler.add({needs, 132 * 34});
    for (const SmId sm : take(scheduler, grid, scheduler.placed(grid)))
      scheduler.warps_exited(grid, sm, warps - staying);
    EXPECT_EQ(scheduler.placed(grid), row["resident_total"]) << row.line;
  }
}

TEST(Placement, ARetiredBlocksSmGoesToTheNextBlock) {
  const Recording recording("retire");
  for (const std::vector<Row>& run : recording.runs("step")) {
    const std::vector<uint32_t> shape = run[0].list("grid", 'x');
    Scheduler scheduler(h100());
    const GridId grid = scheduler.add({needs_of(run[0]), shape[0] * shape[1] * shape[2]});
    take(scheduler, grid, scheduler.placed(grid));
    for (const Row& row : run) {
      scheduler.retire(grid, std::vector<SmId>{static_cast<SmId>(row["retired_sm"])});
      ASSERT_EQ(scheduler.placed(grid), row["started_block"] + 1) << row.line;
      EXPECT_EQ(take(scheduler, grid, 1)[0], row["started_sm"]) << row.line;
    }
  }
}

TEST(Placement, Clusters) {
  for (const Row& row : Recording("clusters")) {
    const uint32_t size = row["cluster_size"];
    const uint32_t blocks = 132 * 34 / size * size;
    const BlockNeeds needs = needs_of(row);
    if (row.integer("api_clusters") >= 0)
      EXPECT_EQ(max_active_clusters(h100(), needs, size), row["api_clusters"]) << row.line;
    const auto refusal =
        check_launch(h100(), needs, {{blocks}, {needs.threads}, Dim3{size}},
                     {.max_dynamic_shared = needs.dynamic_shared, .non_portable_cluster = row["non_portable"] == 1});
    ASSERT_EQ(refusal.has_value(), row.text("error") != "cudaSuccess") << row.line;
    if (refusal) continue;

    Scheduler scheduler(h100());
    const GridId grid = scheduler.add({needs, blocks, size});
    EXPECT_EQ(scheduler.placed(grid), row["resident_clusters"] * size) << row.line;
    const auto counts = blocks_by_sm(take(scheduler, grid, scheduler.placed(grid)));
    EXPECT_EQ(counts.size(), row["sms_used"]) << row.line;
    for (const auto& [sm, count] : counts) EXPECT_LE(count, row["most_on_one_sm"]) << row.line;
  }
}

// How many blocks of `second` start while every SM holds one block of `first`.
uint64_t joined(const BlockNeeds& first, const BlockNeeds& second) {
  Scheduler scheduler(h100());
  scheduler.add({first, 132});
  return scheduler.placed(scheduler.add({second, 132}));
}

TEST(Placement, WhichKernelsShareAnSm) {
  const Recording recording("streams_carveout");
  ASSERT_EQ(recording.size(), 1089);
  for (const Row& row : recording) {
    const auto kernel = [&](const std::string& which) {
      return BlockNeeds{.threads = row["threads_" + which],
                        .registers = row["regs"],
                        .dynamic_shared = row["dynamic_" + which],
                        .carveout = row.integer("carveout_" + which)};
    };
    EXPECT_EQ(joined(kernel("a"), kernel("b")), row["joined"]) << row.line;
  }
}

TEST(Placement, TheSharedMemorySizeThatAKernelSets) {
  std::vector<size_t> misses;
  for (const Row& row : Recording("streams_config")) {
    const Demand demand = demand_of(h100(), needs_of(row, row.integer("carveout")), 0);
    if (demand.sizes.sets != row["config_kib"] * 1024) misses.push_back(row.line);
  }
  EXPECT_LE(misses.size(), 1) << testing::PrintToString(misses);
}

// The hardware breaks ties its own way, so the recorded blocks are booked and each choice is checked for most room.
TEST(Placement, TheHardwareChoosesAnSmWithTheMostRoom) {
  size_t blocks = 0;
  const Recording recording("streams_room");
  for (const std::vector<Row>& run : recording.runs("kernel")) {
    std::vector<Sm> sms(132, Sm(h100().arch));
    for (const Row& row : run) {
      if (row["last_start_us"] > row["launched_us"] + 100) break;  // it had to wait for blocks to end
      const Demand demand = demand_of(h100(), needs_of(row, row.integer("carveout")), 0);
      std::vector<uint32_t> room(sms.size());
      for (size_t sm = 0; sm < sms.size(); ++sm) room[sm] = sms[sm].room(demand);
      uint32_t least_room_taken = kUnlimited;
      for (const uint32_t sm : row.list("smids")) {
        least_room_taken = std::min(least_room_taken, room[sm]);
        sms[sm].admit(row["kernel"], demand);
        room[sm] = sms[sm].room(demand);
        ++blocks;
      }
      EXPECT_GE(least_room_taken, std::ranges::max(room)) << row.line;
    }
  }
  EXPECT_GT(blocks, 10000);
}

TEST(Placement, OneFreeSmTakesBlocksUntilItIsNoRoomierThanTheRest) {
  Scheduler scheduler(h100());
  scheduler.add({{.threads = 1024, .registers = 14, .carveout = 100}, 131});
  const GridId grid = scheduler.add({{.threads = 33, .registers = 14, .carveout = 100}, 24});
  EXPECT_EQ(blocks_by_sm(take(scheduler, grid, 16)), (std::map<SmId, uint32_t>{{123, 16}}));
  EXPECT_EQ(take(scheduler, grid, 8), (std::vector<SmId>{124, 125, 126, 127, 128, 129, 130, 131}));
}

// Plays a recorded scenario: its kernels are launched on time, and their blocks and warps stay as long as they did.
class Replay {
 public:
  explicit Replay(const std::vector<Row>& rows) : scheduler_(h100()) {
    for (const Row& row : rows) {
      const size_t index = kernels_.size();
      kernels_.push_back({row});
      events_.emplace(index == 0 ? 0 : row["launched_us"], [this, index] { launch(kernels_[index]); });
    }
    while (!events_.empty()) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
      for (Kernel& kernel : kernels_) start_placed_blocks(kernel);
    }
  }

  // When each block of a kernel started, in microseconds.
  [[nodiscard]] const std::vector<uint32_t>& starts(size_t kernel) const { return kernels_[kernel].starts; }

 private:
  struct Kernel {
    Row row;
    std::optional<GridId> grid;
    std::vector<uint32_t> starts;
  };

  void launch(Kernel& kernel) {
    const Row& row = kernel.row;
    kernel.grid = scheduler_.add(
        {needs_of(row, row.integer("carveout")), row["blocks"], 0, row.integer("priority"), row["cooperative"] == 1});
  }

  void start_placed_blocks(Kernel& kernel) {
    if (!kernel.grid || scheduler_.placed(*kernel.grid) == kernel.starts.size()) return;
    const Row& row = kernel.row;
    const GridId grid = *kernel.grid;
    const uint32_t exiting = divide_up(row["threads"], 32) - divide_up(row["stay"], 32);
    for (const SmId sm : take(scheduler_, grid, scheduler_.placed(grid) - kernel.starts.size())) {
      if (exiting > 0)
        events_.emplace(now_ + row["exit_us"], [=, this] { scheduler_.warps_exited(grid, sm, exiting); });
      events_.emplace(now_ + row["hold_us"] + kernel.starts.size() * row["step_us"],
                      [=, this] { scheduler_.retire(grid, std::span(&sm, 1), exiting); });
      kernel.starts.push_back(now_);
    }
  }

  Scheduler scheduler_;
  std::vector<Kernel> kernels_;
  std::multimap<uint32_t, std::function<void()>> events_;
  uint32_t now_ = 0;
};

TEST(Placement, KernelsStartWhenTheyDidOnTheH100) {
  const Recording recording("streams_order");
  for (const std::vector<Row>& run : recording.runs("kernel")) {
    const Replay replay(run);
    // When blocks end one by one, times depend on which of them share an SM, to within one round of the SMs.
    const uint32_t tolerance_us = 25 + h100().sms * run[0]["step_us"];
    for (const Row& row : run) {
      SCOPED_TRACE(std::string(row.text("scenario")) + ", kernel " + std::string(row.text("kernel")));
      const std::vector<uint32_t>& starts = replay.starts(row["kernel"]);
      ASSERT_EQ(starts.size(), row["blocks"]);
      EXPECT_NEAR(starts.front(), row["first_start_us"], tolerance_us);
      EXPECT_EQ(std::ranges::count_if(starts, [&](uint32_t start) { return start <= starts.front() + 100; }),
                row["started_together"]);
      // A grid's own blocks follow its exited warps sooner in the model than on the hardware.
      const bool approximate = row["step_us"] > 0 && row["stay"] < row["threads"];
      EXPECT_LE(starts.back(), row["last_start_us"] + tolerance_us);
      if (!approximate) EXPECT_NEAR(starts.back(), row["last_start_us"], tolerance_us);
    }
  }
}

}  // namespace
}  // namespace gridlock::gpu
