#include "profile/requests.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

namespace gridlock::profile {
namespace {

constexpr uint32_t kHopper = 90;

PerLane<uint64_t> addresses_of(auto address) {
  PerLane<uint64_t> addresses;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = address(lane);
  return addresses;
}

PerLane<uint64_t> strided(uint64_t start, uint64_t stride) {
  return addresses_of([&](unsigned lane) { return start + lane * stride; });
}

TEST(Requests, RandomWordsAgreeWithSets) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const uint64_t words = uint64_t{1} << random() % 12;
    PerLane<uint64_t> addresses = addresses_of([&](unsigned) { return (uint64_t{7} << 40) + random() % words * 4; });
    if (trial % 3 == 0) std::ranges::sort(addresses);
    const LaneMask lanes = trial % 2 == 0 ? kAllLanes : random() | lane_bit(random() % kWarpSize);
    std::set<uint64_t> sectors;
    std::map<uint64_t, std::set<uint64_t>> banks;
    std::map<uint64_t, uint32_t> repeats;
    size_t deepest = 0;
    uint32_t most = 0;
    for (const unsigned lane : EachLane{lanes}) {
      sectors.insert(addresses[lane] / 32);
      banks[addresses[lane] / 4 % 32].insert(addresses[lane]);
      deepest = std::max(deepest, banks[addresses[lane] / 4 % 32].size());
      most = std::max(most, ++repeats[addresses[lane]]);
    }
    const Access access{addresses, lanes, 4};
    ASSERT_EQ(global_traffic(access, kHopper).sectors, sectors.size());
    ASSERT_EQ(bank_wavefronts(access, Sharing::kPairs, kHopper).count, deepest);
    ASSERT_EQ(most_at_one_address(access, lanes), most);
  }
}

// As Nsight Compute counts the cases shared8 and shared16 of probes/timing/calibration.cu.
TEST(Requests, WideLoadsGoByPartsOfAWarpUnlessLanesReadInPairs) {
  const auto wavefronts = [](uint32_t bytes, uint64_t sharers, uint64_t stride) {
    const auto addresses = addresses_of([&](unsigned lane) { return lane / sharers * stride * bytes; });
    return bank_wavefronts({addresses, kAllLanes, bytes}, Sharing::kPairs, kHopper);
  };
  EXPECT_EQ(wavefronts(8, 1, 1), Wavefronts({2, 0}));
  EXPECT_EQ(wavefronts(8, 1, 8), Wavefronts({16, 14}));
  EXPECT_EQ(wavefronts(8, 2, 1), Wavefronts({1, 0}));
  EXPECT_EQ(wavefronts(16, 1, 1), Wavefronts({4, 0}));
  EXPECT_EQ(wavefronts(16, 1, 2), Wavefronts({8, 4}));
  EXPECT_EQ(wavefronts(16, 32, 1), Wavefronts({2, 0}));
}

TEST(Requests, AtomicsAtOneWordTakeTurns) {
  EXPECT_EQ(bank_wavefronts({strided(64, 0), kAllLanes, 4}, Sharing::kNone, kHopper).count, 32);
}

// The examples in the figures of the programming guide for 1.x.
TEST(HalfWarps, Coalescing) {
  const auto swapped = addresses_of([](unsigned lane) { return 128 + (lane ^ 1) * 4; });
  EXPECT_EQ(global_traffic({strided(128, 4), kAllLanes, 4}, 10), Traffic({4, 2}));
  EXPECT_EQ(global_traffic({strided(128, 4), 0xfff7, 4}, 10), Traffic({2, 1}));
  EXPECT_EQ(global_traffic({swapped, kAllLanes, 4}, 11), Traffic({32, 32}));
  EXPECT_EQ(global_traffic({strided(132, 4), kAllLanes, 4}, 10), Traffic({32, 32}));
  EXPECT_EQ(global_traffic({strided(0, 16), kAllLanes, 16}, 10), Traffic({16, 4}));
  EXPECT_EQ(global_traffic({swapped, kAllLanes, 4}, 13), Traffic({4, 2}));
  EXPECT_EQ(global_traffic({strided(132, 4), kAllLanes, 4}, 12), Traffic({4 + 2 + 1, 3}));
}

TEST(HalfWarps, SixteenBanksAndOneBroadcast) {
  const auto conflicts = [](const PerLane<uint64_t>& addresses, uint32_t bytes) {
    return bank_wavefronts({addresses, kAllLanes, bytes}, Sharing::kWords, 13).conflicts;
  };
  EXPECT_EQ(conflicts(strided(0, 12), 4), 0);
  EXPECT_EQ(conflicts(strided(0, 0), 4), 0);
  EXPECT_EQ(conflicts(strided(0, 64), 4), 2 * 15);
  EXPECT_EQ(conflicts(strided(0, 1), 1), 2 * 3);
  EXPECT_EQ(conflicts(strided(0, 8), 8), 2 * 2);
}

}  // namespace
}  // namespace gridlock::profile
