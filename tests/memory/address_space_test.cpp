#include "memory/address_space.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

namespace gridlock::memory {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr uint64_t kGiB = uint64_t{1} << 30;

bool all_bytes_are(const Region& region, int value) {
  return std::all_of(region.storage, region.storage + region.bytes, [&](std::byte b) { return b == std::byte(value); });
}

size_t resident_pages(const std::byte* start, uint64_t bytes) {
  std::vector<unsigned char> pages(bytes / kPageBytes);
  const uint64_t first_page = reinterpret_cast<uint64_t>(start) / kPageBytes * kPageBytes;
  EXPECT_EQ(mincore(reinterpret_cast<void*>(first_page), pages.size() * kPageBytes, pages.data()), 0);
  return std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) != 0; });
}

TEST(AddressSpace, ResolvesExactlyTheBytesAskedFor) {
  AddressSpace memory;
  const uint64_t address = memory.allocate({.bytes = 528});
  EXPECT_FALSE(memory.resolve(address - 1, 0));
  EXPECT_EQ(memory.resolve(address, 0)->bytes, 528);
  EXPECT_EQ(memory.resolve(address + 527, 0)->address, address);
  EXPECT_FALSE(memory.resolve(address + 528, 0));
  EXPECT_FALSE(memory.resolve(0, 0));
}

TEST(AddressSpaceDeathTest, TheHostFaultsOnADeviceAddress) {
  AddressSpace memory;
  const uint64_t address = memory.allocate({.bytes = 4});
  EXPECT_TRUE(memory.is_device_address(address));
  EXPECT_EXIT(*reinterpret_cast<volatile int*>(address) = 1, testing::KilledBySignal(SIGSEGV), "");
}

TEST(AddressSpace, HostVisibleMemoryIsWhereItsAddressSays) {
  AddressSpace memory;
  EXPECT_FALSE(memory.any_host_visible());
  int own = 0;
  for (const Kind kind : {Kind::kManaged, Kind::kPinned, Kind::kRegistered}) {
    const uint64_t address = memory.allocate({.address = reinterpret_cast<uint64_t>(&own), .bytes = 4, .kind = kind});
    EXPECT_EQ(reinterpret_cast<uint64_t>(memory.resolve(address, 1)->storage), address);
    EXPECT_TRUE(memory.any_host_visible());
    EXPECT_TRUE(memory.free(address));
    EXPECT_FALSE(memory.any_host_visible());
  }
}

TEST(AddressSpace, AnotherDeviceNeedsAccess) {
  AddressSpace memory;
  const uint64_t address = memory.allocate({.bytes = 4, .device = 1});
  EXPECT_FALSE(memory.resolve(address, 0));
  EXPECT_TRUE(memory.resolve(address));
  EXPECT_TRUE(memory.set_peer_access(0, 1, true));
  EXPECT_FALSE(memory.set_peer_access(0, 1, true));
  EXPECT_TRUE(memory.resolve(address, 0));
  EXPECT_FALSE(memory.resolve(address, 2));
  memory.share(address, 2, true);
  EXPECT_TRUE(memory.resolve(address, 2));
}

TEST(AddressSpace, MemoryCostsNothingUntilTouchedOrAfterItIsFreed) {
  AddressSpace memory;
  const Region region = *memory.resolve(memory.allocate({.bytes = 60 * kGiB}));
  EXPECT_EQ(resident_pages(region.storage, kGiB), 0);
  region.storage[0] = region.storage[region.bytes - 1] = std::byte{1};
  EXPECT_GT(resident_pages(region.storage, kGiB), 0);
  memory.free(region.address);
  EXPECT_EQ(resident_pages(region.storage, kGiB), 0);
}

TEST(AddressSpace, AddressesAreReusedOnlyWhenTheyRunOut) {
  AddressSpace memory;
  std::set<uint64_t> seen;
  for (int i = 0; i < 200; ++i) {  // several times round the reservation
    const uint64_t address = memory.allocate({.bytes = 60 * kGiB});
    EXPECT_TRUE(seen.insert(address).second || i > 60);
    memory.free(address);
  }
  EXPECT_THROW(memory.allocate({.bytes = ~uint64_t{0}}), std::bad_alloc);
}

TEST(AddressSpace, LargeBlocksDoNotAliasInTheCaches) {
  AddressSpace memory;
  std::set<uint64_t> offsets;
  for (int i = 0; i < 8; ++i) {
    offsets.insert(reinterpret_cast<uint64_t>(memory.resolve(memory.allocate({.bytes = 4 * kMiB}))->storage) %
                   kPageBytes);
  }
  EXPECT_EQ(offsets.size(), 8);
}

TEST(AddressSpace, DescribesAnAddress) {
  AddressSpace memory;
  const uint64_t block = memory.allocate({.bytes = 528});
  EXPECT_EQ(memory.describe(block + 4), "byte 4 of a 528-byte allocation");
  EXPECT_EQ(memory.describe(block + 528), "byte 528 of a 528-byte allocation");
  EXPECT_EQ(memory.describe(block - 4), "4 bytes before a 528-byte allocation");
  memory.free(block);
  EXPECT_EQ(memory.describe(block), "byte 0 of a freed 528-byte allocation");
  EXPECT_EQ(memory.describe(memory.allocate({.bytes = 8, .kind = Kind::kManaged})),
            "byte 0 of an 8-byte managed allocation");
  const uint64_t counter = memory.allocate({.bytes = 8, .kind = Kind::kVariable, .name = "counter"});
  EXPECT_EQ(memory.describe(counter), "the variable counter");
  EXPECT_EQ(memory.describe(counter + 4), "byte 4 of the variable counter");
  EXPECT_EQ(memory.describe(0), "a null pointer");
  EXPECT_THAT(memory.describe(counter + kGiB), testing::HasSubstr("in no allocation"));
}

TEST(AddressSpace, KnowsWhereAGpuWouldNotFault) {
  AddressSpace memory;
  const uint64_t address = memory.allocate({.bytes = 256});
  EXPECT_TRUE(memory.mapped_on_hardware(address + 256));
  EXPECT_TRUE(memory.mapped_on_hardware(address + kMiB));
  EXPECT_FALSE(memory.mapped_on_hardware(address + kGiB));
  EXPECT_FALSE(memory.mapped_on_hardware(0));
}

TEST(AddressSpace, AResetKeepsVariablesAndOtherDevices) {
  AddressSpace memory;
  const uint64_t block = memory.allocate({.bytes = 4});
  const uint64_t variable = memory.allocate({.bytes = 4, .kind = Kind::kVariable, .name = "x"});
  const uint64_t elsewhere = memory.allocate({.bytes = 4, .device = 1});
  memory.reset(0);
  EXPECT_FALSE(memory.resolve(block));
  EXPECT_TRUE(memory.resolve(variable));
  EXPECT_TRUE(memory.resolve(elsewhere));
}

// Each block is filled with its own byte, so any overlap, or any block that does not start as zeros, shows.
void churn(AddressSpace& memory, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::pair<Region, int>> live;
  for (int step = 0; step < 1000; ++step) {
    if (live.size() < 20 || random() % 2 == 0) {
      const uint64_t bytes = 1 + random() % (uint64_t{1} << random() % 18);
      const Kind kind = random() % 4 == 0 ? Kind::kManaged : Kind::kDevice;
      const Region region = *memory.resolve(memory.allocate({.bytes = bytes, .kind = kind}), 0);
      ASSERT_EQ((region.address | reinterpret_cast<uint64_t>(region.storage)) % kStorageAlignment, 0);
      ASSERT_TRUE(all_bytes_are(region, 0));
      live.emplace_back(region, 1 + random() % 255);
      std::memset(region.storage, live.back().second, bytes);
      continue;
    }
    std::swap(live[random() % live.size()], live.back());
    const auto [region, value] = live.back();
    live.pop_back();
    ASSERT_TRUE(all_bytes_are(region, value));
    ASSERT_TRUE(memory.free(region.address));
    ASSERT_FALSE(memory.free(region.address));
    ASSERT_TRUE(memory.nearest(region.address)->freed);
  }
  for (const auto& [region, value] : live) memory.free(region.address);
}

TEST(AddressSpace, RandomBlocksFromSeveralThreadsNeverOverlap) {
  AddressSpace memory;
  {
    std::vector<std::jthread> threads;
    for (const unsigned seed : {1, 2, 3}) threads.emplace_back([&memory, seed] { churn(memory, seed); });
  }
  EXPECT_EQ(memory.bytes_in_use(0, Kind::kDevice), 0);
  EXPECT_FALSE(memory.any_host_visible());
}

}  // namespace
}  // namespace gridlock::memory
