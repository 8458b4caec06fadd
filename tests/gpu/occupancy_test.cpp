#include "gpu/occupancy.h"

#include <cuda_occupancy.h>
#include <gmock/gmock.h>

#include <random>

#include "gpu/advice.h"
#include "gpu/launch_check.h"
#include "gpu/recording.h"

namespace gridlock::gpu {
namespace {

using testing::ElementsAre;

std::mt19937 seeded(uint32_t seed) { return std::mt19937(seed); }

BlockNeeds random_needs(const Architecture& arch, std::mt19937& random) {
  const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(random() % (most + 1)); };
  return {
      .threads = 1 + (up_to(arch.threads_per_block + 8) >> up_to(3)),
      .registers = up_to(arch.regs_per_thread) >> up_to(2),
      .static_shared = up_to(arch.smem_per_block) >> up_to(16),
      .dynamic_shared = up_to(arch.smem_per_sm) >> up_to(18),
      .barriers = up_to(16) >> up_to(4),
      .carveout = up_to(1) == 0 ? kDefaultCarveout : static_cast<int>(arch.cc.major >= 7 ? up_to(100) : 50 * up_to(2))};
}

int toolkit_blocks_per_sm(const Architecture& arch, const BlockNeeds& needs) {
  cudaOccDeviceProp device;
  device.computeMajor = arch.cc.major;
  device.computeMinor = arch.cc.minor;
  device.maxThreadsPerBlock = arch.threads_per_block;
  device.maxThreadsPerMultiprocessor = arch.threads_per_sm;
  device.regsPerBlock = arch.regs_per_block;
  device.regsPerMultiprocessor = arch.regs_per_sm;
  device.warpSize = 32;
  device.sharedMemPerBlock = arch.smem_per_block;
  device.sharedMemPerMultiprocessor = arch.smem_per_sm;
  device.numSms = 1;
  device.sharedMemPerBlockOptin = arch.smem_per_block_optin;
  device.reservedSharedMemPerBlock = arch.smem_reserved_per_block;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = arch.threads_per_block;
  kernel.numRegs = needs.registers;
  kernel.sharedSizeBytes = needs.static_shared;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = needs.dynamic_shared;
  kernel.numBlockBarriers = needs.barriers;
  cudaOccDeviceState state;
  state.carveoutConfig = needs.carveout;
  state.cacheConfig = needs.carveout == 0    ? CACHE_PREFER_L1
                      : needs.carveout == 50 ? CACHE_PREFER_EQUAL
                                             : CACHE_PREFER_NONE;
  cudaOccResult result;
  const auto error =
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, needs.threads, needs.dynamic_shared);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
}

std::optional<LaunchRule> broken_rule(const BlockNeeds& needs, const LaunchShape& shape,
                                      const KernelLimits& limits = {}, const Gpu& gpu = h100()) {
  const std::optional<Refusal> refusal = check_launch(gpu, needs, shape, limits);
  return refusal ? std::optional(refusal->rule) : std::nullopt;
}

TEST(Occupancy, EqualsEveryH100Recording) {
  const Recording recording("occupancy");
  ASSERT_EQ(recording.size(), 2011);
  for (const auto& row : recording) {
    const BlockNeeds needs{row["threads"],         row["regs"], row["static"], row["dynamic"], 0, row["barriers"],
                           row.integer("carveout")};
    EXPECT_EQ(occupancy(h100(), needs).blocks_per_sm, row["api"]) << row.line;
    EXPECT_EQ(resident_blocks(h100(), needs), row["resident_total"]) << row.line;
    EXPECT_EQ(broken_rule(needs, {.block = {needs.threads}}, {.max_dynamic_shared = needs.dynamic_shared}),
              row["error"] == 701 ? std::optional(LaunchRule::kRegisters) : std::nullopt)
        << row.line;
  }
}

TEST(Occupancy, EqualsTheToolkitsOnAMillionKernels) {
  std::vector<Gpu> gpus;
  for (const Architecture& arch : architectures()) {
    if (arch.cc.major >= 3) gpus.push_back({.sms = 1, .arch = arch});
  }
  std::mt19937 random = seeded(1);
  for (int i = 0; i < 1'000'000; ++i) {
    const Gpu& gpu = gpus[i % gpus.size()];
    const BlockNeeds needs = random_needs(gpu.arch, random);
    ASSERT_EQ(occupancy(gpu, needs).blocks_per_sm, toolkit_blocks_per_sm(gpu.arch, needs))
        << "kernel " << i << " on " << gpu.arch.cc.text();
  }
}

TEST(Occupancy, OftenMisquotedFigures) {
  const auto resident = [](const char* gpu, const BlockNeeds& needs) { return resident_blocks(find_gpu(gpu), needs); };
  EXPECT_EQ(resident("rtx2080ti", {.static_shared = 48000}), 68);
  EXPECT_EQ(resident("rtx2080ti", {.static_shared = 32768}), 2 * 68);
  EXPECT_EQ(resident("rtx2080ti", {}), 1088);
  EXPECT_EQ(resident("c1060", {.static_shared = 4096}), 90);
  EXPECT_EQ(resident("c1060", {.static_shared = 4072, .parameter_bytes = 8}), 120);
  EXPECT_EQ(resident("c1060", {.static_shared = 4073, .parameter_bytes = 8}), 90);
  EXPECT_EQ(resident("c1060", {.static_shared = 16368}), 30);
  EXPECT_EQ(resident("c1060", {.static_shared = 16369}), 0);
  EXPECT_EQ(resident("g92", {.static_shared = 4096}), 3 * 16);
  EXPECT_EQ(resident("g80", {.static_shared = 6144}), 2 * 16);
  EXPECT_EQ(resident("g80", {.threads = 512, .registers = 16}), 16);
  EXPECT_EQ(resident("c1060", {.threads = 512, .registers = 16}), 2 * 30);
  EXPECT_EQ(resident("c1060", {.threads = 1024}), 0);
  EXPECT_EQ(resident("gtx480", {.static_shared = 49152}), 15);
  EXPECT_EQ(resident("gtx480", {.static_shared = 8192, .carveout = 0}), 2 * 15);
  EXPECT_EQ(resident("h100-pcie", {.threads = 1024}), 2 * 114);
  EXPECT_EQ(resident("a100-mig-7g", {.threads = 1024}), 2 * 98);
}

TEST(Occupancy, NamesItsLimits) {
  EXPECT_THAT(occupancy(h100(), {.threads = 1024, .dynamic_shared = 204800}).limited_by(), ElementsAre("shared"));
  EXPECT_THAT(occupancy(h100(), {.threads = 256, .registers = 32}).limited_by(), ElementsAre("registers", "warps"));
  EXPECT_THAT(occupancy(h100(), {.barriers = 3}).limited_by(), ElementsAre("barriers"));
  EXPECT_THAT(occupancy(h100(), {}).limited_by(), ElementsAre("blocks"));
}

TEST(Occupancy, AbsurdFiguresFitNowhere) {
  constexpr uint32_t kHuge = UINT32_MAX;
  for (const Gpu& gpu : catalogue()) {
    for (const BlockNeeds& needs : {BlockNeeds{.threads = 0},
                                    {.threads = kHuge},
                                    {.registers = kHuge},
                                    {.static_shared = kHuge, .dynamic_shared = 1, .carveout = 5}}) {
      EXPECT_EQ(occupancy(gpu, needs).resident_blocks_per_sm, 0) << gpu.id;
    }
  }
}

TEST(Advice, NamesTheNearestChange) {
  const BlockNeeds tile{.threads = 64, .static_shared = 4096};
  const std::vector<Change> changes = changes_to_fit(find_gpu("c1060"), tile, 4);
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(difference_text(changes[0], tile), "16 bytes less shared memory");
  EXPECT_EQ(target_text(changes_to_fit(h100(), {.threads = 1024, .dynamic_shared = 204800}, 2).at(0)),
            "at most 113 KiB of shared memory per block");
  EXPECT_EQ(target_text(changes_to_fit(h100(), {.threads = 1024, .registers = 64, .dynamic_shared = 204800}, 2).at(0)),
            "at most 113 KiB of shared memory per block and at most 32 registers per thread");
  EXPECT_TRUE(changes_to_fit(h100(), {}, 33).empty());
}

TEST(Advice, AlwaysWorksAndIsTight) {
  std::mt19937 random = seeded(2);
  for (const Gpu& gpu : catalogue()) {
    for (int i = 0; i < 100; ++i) {
      const BlockNeeds needs = random_needs(gpu.arch, random);
      const uint32_t target = occupancy(gpu, needs).blocks_per_sm + 1;
      const std::vector<Change> changes = changes_to_fit(gpu, needs, target);
      ASSERT_EQ(changes.empty(), target > gpu.arch.blocks_per_sm) << gpu.id << " " << i;
      for (Change change : changes) {
        EXPECT_GE(occupancy(gpu, change.applied_to(needs)).blocks_per_sm, target);
        if (!change.shared) continue;
        ++*change.shared;
        EXPECT_LT(occupancy(gpu, change.applied_to(needs)).blocks_per_sm, target);
      }
    }
  }
}

// The launches that an H100 took and refused.
TEST(LaunchCheck, SharedMemory) {
  const auto refused = LaunchRule::kSharedMemory;
  EXPECT_EQ(broken_rule({.dynamic_shared = 49152}, {}), std::nullopt);
  EXPECT_EQ(broken_rule({.dynamic_shared = 49153}, {}), refused);
  EXPECT_EQ(broken_rule({.static_shared = 48000, .dynamic_shared = 1152}, {}), std::nullopt);
  EXPECT_EQ(broken_rule({.static_shared = 48000, .dynamic_shared = 1153}, {}), refused);
  EXPECT_EQ(broken_rule({.dynamic_shared = 232448}, {}, {.max_dynamic_shared = 232448}), std::nullopt);
  EXPECT_EQ(broken_rule({.dynamic_shared = 232449}, {}, {.max_dynamic_shared = 232448}), refused);
  EXPECT_EQ(broken_rule({.dynamic_shared = 1001}, {}, {.max_dynamic_shared = 1000}), refused);
  EXPECT_EQ(max_dynamic_shared(h100(), {.static_shared = 48000}), 184448);
}

TEST(LaunchCheck, Shapes) {
  for (const Dim3 block : {Dim3{1025}, {32, 32, 2}, {1, 1, 65}, {0}, {65536, 65536}}) {
    EXPECT_EQ(broken_rule({}, {.block = block}), LaunchRule::kBlockSize);
  }
  for (const Dim3 grid : {Dim3{0}, {1, 0}, {1, 65536}, {2147483648}}) {
    EXPECT_EQ(broken_rule({}, {.grid = grid}), LaunchRule::kGridSize);
  }
  EXPECT_EQ(broken_rule({}, {.block = {129}}, {.max_threads = 128}), LaunchRule::kLaunchBounds);
  EXPECT_EQ(broken_rule({.registers = 128}, {.block = {512}}), std::nullopt);
  EXPECT_EQ(broken_rule({.registers = 128}, {.block = {513}}), LaunchRule::kRegisters);
  EXPECT_EQ(max_threads_per_block(h100(), 128), 512);
  EXPECT_EQ(broken_rule({}, {.grid = {3}, .cluster = Dim3{2}}), LaunchRule::kClusterSize);
  EXPECT_EQ(broken_rule({}, {.cluster = Dim3{}}, {}, find_gpu("a100")), LaunchRule::kClusterUnsupported);
}

TEST(LaunchCheck, CooperativeGridsAreHeldToTheApisNumber) {
  for (const auto& [threads, carveout, per_sm] : {std::tuple{256U, -1, 8U}, {32, -1, 32}, {32, 0, 8}}) {
    LaunchShape shape{.grid = {132 * per_sm}, .block = {threads}, .cooperative = true};
    EXPECT_EQ(broken_rule({.carveout = carveout}, shape), std::nullopt);
    ++shape.grid.x;
    EXPECT_EQ(broken_rule({.carveout = carveout}, shape), LaunchRule::kCooperativeTooLarge);
  }
  EXPECT_EQ(broken_rule({}, {.cooperative = true}, {}, find_gpu("gtx480")), LaunchRule::kCooperativeUnsupported);
}

}  // namespace
}  // namespace gridlock::gpu
