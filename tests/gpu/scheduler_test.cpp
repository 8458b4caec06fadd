#include "gpu/scheduler.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "gpu/recording.h"

namespace gridlock::gpu {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Why = Obstacle::Kind;

constexpr BlockNeeds kHalfAnSm{.threads = 1024, .registers = 16, .carveout = 100};
constexpr BlockNeeds kTiny{.threads = 32, .registers = 16, .carveout = 100};

TEST(Scheduler, FirstWaveIsBreadthFirstAndStartsOnTheLonePairs) {
  Scheduler scheduler(h100());
  const GridId grid = scheduler.add({kTiny, 300});
  EXPECT_THAT(take(scheduler, grid, 10), ElementsAre(124, 125, 126, 127, 128, 129, 130, 131, 0, 2));
  take(scheduler, grid, 122);
  std::vector<SmId> round = take(scheduler, grid, 132);
  std::ranges::sort(round);
  EXPECT_EQ(std::ranges::adjacent_find(round), round.end());
}

TEST(Scheduler, SaysWhichResourceIsLackingAndWhoHoldsIt) {
  Scheduler scheduler(find_gpu("h20"));
  const GridId grid = scheduler.add({{.threads = 1024, .dynamic_shared = 204800}, 132});
  const Obstacle obstacle = scheduler.obstacle(grid);
  EXPECT_EQ(obstacle.kind, Why::kNoRoom);
  EXPECT_THAT(obstacle.resources, ElementsAre(Resource::kShared));
  EXPECT_THAT(obstacle.holders, ElementsAre(testing::FieldsAre(grid, 78)));
  EXPECT_THAT(obstacle.caveats, IsEmpty());

  const GridId later = scheduler.add({kTiny, 1});
  EXPECT_EQ(scheduler.obstacle(later).kind, Why::kBehind);
  EXPECT_EQ(scheduler.obstacle(later).behind, grid);
  scheduler.force(grid, 1000);
  EXPECT_EQ(scheduler.placed(grid), 132);
  EXPECT_EQ(scheduler.obstacle(grid).kind, Why::kNone);
  EXPECT_EQ(scheduler.placed(later), 1);
}

TEST(Scheduler, SaysWhenOnlyTheSharedMemorySizeIsInTheWay) {
  Scheduler scheduler(h100());
  scheduler.add({{.threads = 256}, 132});
  const Obstacle obstacle = scheduler.obstacle(scheduler.add({{.threads = 256, .dynamic_shared = 4096}, 1}));
  EXPECT_EQ(obstacle.kind, Why::kSharedSize);
  EXPECT_EQ(obstacle.sm_shared_size, 32 * 1024);
  EXPECT_EQ(obstacle.least_shared_size, 64 * 1024);
  EXPECT_EQ(obstacle.caveats.size(), 1);
}

TEST(Scheduler, SaysWhenRoomIsTooScatteredOrTooLittle) {
  Scheduler clustered(h100());
  EXPECT_EQ(clustered.obstacle(clustered.add({kHalfAnSm, 320, 8})).kind, Why::kClusterGroups);

  Scheduler busy(h100());
  busy.add({kHalfAnSm, 1});
  const Obstacle obstacle = busy.obstacle(busy.add({.needs = kHalfAnSm, .blocks = 264, .cooperative = true}));
  EXPECT_EQ(obstacle.kind, Why::kCooperative);
  EXPECT_EQ(obstacle.room, 263);
}

TEST(Scheduler, SaysWhenExitedWarpsLeftRoom) {
  Scheduler scheduler(h100());
  const GridId wall = scheduler.add({kHalfAnSm, 264});
  const GridId waiting = scheduler.add({kTiny, 1});
  EXPECT_FALSE(scheduler.obstacle(waiting).fits_after_exits);
  scheduler.warps_exited(wall, take(scheduler, wall, 1)[0], 4);
  EXPECT_TRUE(scheduler.obstacle(waiting).fits_after_exits);
  EXPECT_EQ(scheduler.placed(waiting), 0);
  scheduler.notice_exits();
  EXPECT_EQ(scheduler.placed(waiting), 1);
}

TEST(Scheduler, ALaunchThatQueuesBehindAnotherNoticesNoExits) {
  Scheduler scheduler(h100());
  const GridId wall = scheduler.add({kHalfAnSm, 300});
  for (const SmId sm : take(scheduler, wall, 264)) scheduler.warps_exited(wall, sm, 31);
  scheduler.add({kTiny, 1});
  EXPECT_EQ(scheduler.placed(wall), 264);
  scheduler.add({.needs = kTiny, .blocks = 1, .priority = -1});
  EXPECT_EQ(scheduler.placed(wall), 300);
}

// The counts in the next four tests are the H100's, for kernels of tests/hardware.
TEST(Scheduler, WarpsGoToThePoolsInTurnEvenIfOthersHaveRoom) {
  Scheduler scheduler(h100());
  scheduler.add({{.threads = 407, .registers = 72, .carveout = 100}, 132});
  EXPECT_EQ(scheduler.placed(scheduler.add({{.threads = 461, .registers = 24, .carveout = 100}, 813})), 264);
}

TEST(Scheduler, ABlockCanFailToFitWhereItsPredecessorDid) {
  Scheduler scheduler(h100());
  scheduler.add({{.threads = 421, .registers = 72, .dynamic_shared = 31782, .carveout = 100}, 132, 2});
  const GridId grid = scheduler.add({{.threads = 675, .registers = 40, .carveout = 100}, 411});
  scheduler.retire(grid, take(scheduler, grid, 132));
  EXPECT_EQ(scheduler.placed(grid), 132);
}

TEST(Scheduler, AWaitingClusterLeavesTheLonePairsToLaterKernels) {
  Scheduler scheduler(h100());
  const BlockNeeds large{.threads = 256, .registers = 128, .dynamic_shared = 189171, .carveout = 100};
  EXPECT_EQ(scheduler.placed(scheduler.add({large, 156, 3})), 117);
  EXPECT_EQ(scheduler.placed(scheduler.add({{.threads = 512, .registers = 96, .carveout = 100}, 133})), 8);
}

TEST(Scheduler, AClusterTakesSmsInPairs) {
  Scheduler scheduler(h100());
  scheduler.add({{.threads = 845, .registers = 24, .dynamic_shared = 74993}, 53});
  EXPECT_EQ(scheduler.placed(scheduler.add({{.threads = 512, .registers = 32, .dynamic_shared = 4030}, 748, 2})), 332);
}

TEST(Scheduler, ACooperativeGridHasTheHighestPriority) {
  for (const auto& [priority, placed] : {std::pair(-4, 8), std::pair(-5, 0)}) {
    Scheduler scheduler(h100());
    const BlockNeeds wide{.threads = 768, .registers = 24, .carveout = 100};
    scheduler.add({.needs = wide, .blocks = 345, .priority = priority});
    EXPECT_EQ(scheduler.placed(scheduler.add({.needs = kTiny, .blocks = 8, .cooperative = true})), placed);
  }
}

// Otherwise a cooperative launch that was accepted could wait for ever.
TEST(Scheduler, AnIdleGpuTakesAsManyClustersAsOccupancyPromises) {
  for (const uint32_t sms : {132, 114, 78, 37, 18, 14, 5}) {
    const Gpu gpu = with_sms(h100(), sms);
    for (uint32_t size = 1; size <= 16; ++size) {
      for (uint32_t per_sm = 1; per_sm <= 9; ++per_sm) {
        const BlockNeeds needs{.dynamic_shared = 220000 / per_sm};
        Scheduler scheduler(gpu);
        EXPECT_EQ(scheduler.placed(scheduler.add({needs, uint64_t{2000} * size, size})),
                  resident_blocks(gpu, needs, size))
            << sms << " SMs, clusters of " << size << ", " << per_sm << " per SM";
      }
    }
  }
}

TEST(Scheduler, RunsAtMost128Kernels) {
  Scheduler scheduler(h100());
  std::vector<GridId> grids(129);
  for (GridId& grid : grids) grid = scheduler.add({kTiny, 1});
  EXPECT_EQ(scheduler.placed(grids[127]), 1);
  EXPECT_EQ(scheduler.obstacle(grids[128]).kind, Why::kKernelLimit);
  scheduler.remove(grids[5]);
  EXPECT_EQ(scheduler.placed(grids[128]), 1);
}

// Launches, retires, exits and aborts at random, and keeps its own count of what is on each SM.
class RandomUse {
 public:
  RandomUse(const Gpu& gpu, uint32_t seed) : gpu_(gpu), scheduler_(gpu), random_(seed) {}

  void run() {
    for (int step = 0; step < 150 || !grids_.empty(); ++step) {
      if (step < 150 && (grids_.empty() || below(12) == 0)) launch();
      if (!grids_.empty()) advance(std::next(grids_.begin(), below(grids_.size()))->first);
      collect_placed_blocks();
      ASSERT_NO_FATAL_FAILURE(check_limits_and_progress());
    }
    // Every resource has come back, for blocks that are accounted for one by one as for a grid that is alone.
    const GridId nothing = scheduler_.add({kTiny, 0});
    const BlockNeeds needs = random_needs();
    EXPECT_EQ(scheduler_.placed(scheduler_.add({needs, 100000})), resident_blocks(gpu_, needs));
    scheduler_.remove(nothing);
  }

 private:
  struct Block {
    SmId sm;
    uint32_t exited_warps = 0;
  };
  struct Grid {
    GridRequest request;
    uint64_t taken = 0;
    std::vector<Block> resident;
  };

  uint32_t below(size_t limit) { return random_() % limit; }

  BlockNeeds random_needs() {
    return {.threads = 1 + below(512),
            .registers = 8 + below(9),
            .dynamic_shared = below(2) * below(16000),
            .barriers = below(4),
            .carveout = static_cast<int>(below(3)) * 50 - 1};
  }

  void launch() {
    GridRequest request{.needs = random_needs(), .priority = -static_cast<int>(below(2))};
    request.cluster_blocks = gpu_.arch.max_portable_cluster > 0 && below(3) == 0 ? 1 + below(4) : 0;
    request.blocks = (1 + below(60)) * std::max(request.cluster_blocks, 1U);
    request.cooperative =
        below(3) == 0 && request.blocks <= max_cooperative_grid(gpu_, request.needs, request.cluster_blocks);
    grids_[scheduler_.add(request)] = {request};
  }

  void advance(GridId id) {
    Grid& grid = grids_[id];
    if (!grid.resident.empty()) {
      Block& block = grid.resident[below(grid.resident.size())];
      if (below(10) == 0 && block.exited_warps + 1 < footprint(gpu_.arch, grid.request.needs).warps) {
        scheduler_.warps_exited(id, block.sm, 1, block.exited_warps++);
      } else {
        scheduler_.retire(id, std::span(&block.sm, 1), block.exited_warps);
        block = grid.resident.back();
        grid.resident.pop_back();
      }
    }
    if ((grid.resident.empty() && grid.taken == grid.request.blocks) || below(200) == 0) {
      scheduler_.remove(id);
      grids_.erase(id);
    }
  }

  void collect_placed_blocks() {
    for (auto& [id, grid] : grids_) {
      for (const SmId sm : take(scheduler_, id, scheduler_.placed(id) - grid.taken)) grid.resident.push_back({sm});
      grid.taken = scheduler_.placed(id);
    }
  }

  void check_limits_and_progress() const {
    std::vector<uint32_t> blocks(gpu_.sms), warps(gpu_.sms), shared(gpu_.sms);
    for (const auto& [id, grid] : grids_) {
      ASSERT_EQ(grid.taken % std::max(grid.request.cluster_blocks, 1U), 0);
      ASSERT_TRUE(!grid.request.cooperative || grid.taken == 0 || grid.taken == grid.request.blocks);
      const Footprint each = footprint(gpu_.arch, grid.request.needs);
      for (const Block& block : grid.resident) {
        ++blocks[block.sm];
        warps[block.sm] += each.warps - block.exited_warps;
        shared[block.sm] += each.shared;
      }
    }
    ASSERT_LE(std::ranges::max(blocks), gpu_.arch.blocks_per_sm);
    ASSERT_LE(std::ranges::max(warps), gpu_.arch.warps_per_sm);
    ASSERT_LE(std::ranges::max(shared), gpu_.arch.smem_per_sm);
    ASSERT_TRUE(grids_.empty() || std::ranges::max(blocks) > 0) << "grids wait for an idle GPU";
  }

  Gpu gpu_;
  Scheduler scheduler_;
  std::mt19937 random_;
  std::map<GridId, Grid> grids_;
};

TEST(Scheduler, NeverOverfillsStallsOrLeaks) {
  uint32_t seed = 0;
  for (const Gpu& gpu : catalogue()) {
    for (int repeat = 0; repeat < 4; ++repeat) {
      SCOPED_TRACE(gpu.id + ", seed " + std::to_string(++seed));
      RandomUse(with_sms(gpu, std::min(gpu.sms, 5U)), seed).run();
    }
  }
}

}  // namespace
}  // namespace gridlock::gpu
