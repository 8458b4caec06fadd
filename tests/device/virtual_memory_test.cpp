#include "device/virtual_memory.h"

#include <gtest/gtest.h>

#include <random>

#include "device/rig.h"

namespace gridlock::device {
namespace {

constexpr uint64_t kGranule = VirtualMemory::kGranularity;

TEST(VirtualMemory, BlocksKeepTheirContentsWhereverTheyAreMapped) {
  constexpr size_t kSlots = 6;
  constexpr size_t kBlocks = 3;
  Rig rig;
  VirtualMemory memory(rig.context);
  const uint64_t free_at_start = free_bytes(rig.context, 0);
  const uint64_t start = memory.reserve(kSlots * kGranule, 0);
  std::array<uint64_t, kBlocks> blocks{};
  for (uint64_t& block : blocks) block = memory.create(0, kGranule, {});
  std::array<std::byte, kBlocks> contents{};
  std::array<std::optional<size_t>, kSlots> mapped;

  std::mt19937 random(1);
  for (int step = 0; step < 300; ++step) {
    const size_t slot = random() % kSlots;
    const Range range{start + slot * kGranule, kGranule};
    if (std::exchange(mapped[slot], std::nullopt)) {
      memory.unmap(range);
    } else {
      mapped[slot] = random() % kBlocks;
      memory.map(range, blocks[*mapped[slot]]);
      ASSERT_FALSE(rig.context.memory().resolve(range.address, 0));
      memory.set_access(range, 0, VirtualMemory::Access::kReadWrite);
    }
    for (size_t other = 0; other < kSlots; ++other) {
      const uint64_t address = start + other * kGranule;
      const auto region = rig.context.memory().resolve(address, 0);
      ASSERT_EQ(region.has_value(), mapped[other].has_value());
      if (!region) continue;
      EXPECT_EQ(region->address < address, other > 0 && mapped[other - 1]);
      std::byte& first = region->storage[address - region->address];
      ASSERT_EQ(first, contents[*mapped[other]]);
      first = contents[*mapped[other]] = static_cast<std::byte>(random());
    }
  }

  for (const uint64_t block : blocks) memory.release(block);
  memory.unmap({start, kSlots * kGranule});
  EXPECT_EQ(free_bytes(rig.context, 0), free_at_start);
}

}  // namespace
}  // namespace gridlock::device
