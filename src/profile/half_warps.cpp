#include "profile/half_warps.h"

#include <algorithm>
#include <bit>

#include "profile/hardware.h"
#include "support/numbers.h"

namespace gridlock::profile {
namespace {

constexpr unsigned kHalf = 16;
constexpr uint32_t kWordBytes = 4;
constexpr uint32_t kFirstWithSegments = 12;
constexpr std::array<LaneMask, 2> kHalves = {0x0000ffff, 0xffff0000};

// 1.0 and 1.1: lane k must reach word k of one aligned segment, or each lane is served alone.
Traffic in_order_or_singly(const Access& access, LaneMask lanes) {
  const uint32_t segment = kHalf * access.bytes;
  const uint64_t start = access.addresses[first_lane(lanes)] / segment * segment;
  bool coalesces = access.bytes >= kWordBytes;
  for (const unsigned lane : EachLane{lanes})
    coalesces &= access.addresses[lane] == start + lane % kHalf * access.bytes;
  if (coalesces) return {segment / kSectorBytes, divide_up(segment, kLineBytes)};
  const uint32_t count = std::popcount(lanes);
  return {count, count};
}

// 1.2 and 1.3: one transaction for each segment, halved for as long as only one half is used.
Traffic by_segment(const Access& access, LaneMask lanes) {
  const uint32_t segment = std::min(kSectorBytes * access.bytes, kLineBytes);
  Traffic traffic;
  while (lanes != 0) {
    const uint64_t leader = access.addresses[first_lane(lanes)];
    uint64_t differences = 0;
    for (const unsigned lane : EachLane{lanes}) {
      if ((access.addresses[lane] ^ leader) >= segment) continue;
      differences |= access.addresses[lane] ^ leader;
      lanes &= ~lane_bit(lane);
    }
    traffic.sectors += std::bit_ceil(differences / kSectorBytes + 1);
    ++traffic.transactions;
  }
  return traffic;
}

// In each step one word goes to all the lanes that want it, and every other bank serves one lane.
uint32_t steps_through_banks(const Access& access, LaneMask lanes, Sharing sharing) {
  uint32_t steps = 0;
  for (; lanes != 0; ++steps) {
    const uint64_t broadcast = access.addresses[first_lane(lanes)] / kWordBytes;
    uint32_t busy = 0;
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t word = access.addresses[lane] / kWordBytes;
      const uint32_t bank = 1U << word % kHalf;
      if ((busy & bank) == 0 || (word == broadcast && sharing != Sharing::kNone)) lanes &= ~lane_bit(lane);
      busy |= bank;
    }
  }
  return steps;
}

}  // namespace

Traffic half_warp_traffic(const Access& access, uint32_t generation) {
  Traffic sum;
  for (const LaneMask half : kHalves) {
    const LaneMask lanes = access.lanes & half;
    if (lanes == 0) continue;
    const Traffic own = generation < kFirstWithSegments ? in_order_or_singly(access, lanes) : by_segment(access, lanes);
    sum.sectors += own.sectors;
    sum.transactions += own.transactions;
  }
  return sum;
}

// A wide access is one request for each of its words.
Wavefronts half_warp_wavefronts(const Access& access, Sharing sharing) {
  const uint32_t words = divide_up(access.bytes, kWordBytes);
  Wavefronts sum;
  for (const LaneMask half : kHalves) {
    if ((access.lanes & half) == 0) continue;
    const uint32_t steps = steps_through_banks(access, access.lanes & half, sharing);
    sum.count += steps * words;
    sum.conflicts += (steps - 1) * words;
  }
  return sum;
}

}  // namespace gridlock::profile
