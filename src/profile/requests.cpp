#include "profile/requests.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "profile/half_warps.h"
#include "profile/hardware.h"
#include "support/numbers.h"
#include "support/vectorised.h"

namespace gridlock::profile {
namespace {

constexpr uint32_t kWordBytes = 4;
constexpr uint32_t kWidestSharedAccess = 16;
constexpr uint32_t kFirstWithWholeWarps = 20;

// One number for each lane. Helpers take them by reference, since how vectors are passed depends on the CPU.
using Keys = uint32_t __attribute__((ext_vector_type(kWarpSize)));
using Addresses = uint64_t __attribute__((ext_vector_type(kWarpSize)));
using Flags = bool __attribute__((ext_vector_type(kWarpSize)));
using Lanes = std::make_index_sequence<kWarpSize>;

[[gnu::always_inline]] inline LaneMask lanes_where(const auto& comparison) {
  return __builtin_bit_cast(LaneMask, __builtin_convertvector(comparison, Flags));
}

[[gnu::always_inline]] inline void find_keys(Keys& keys, const Access& access, unsigned shift) {
  keys = __builtin_convertvector(__builtin_bit_cast(Addresses, access.addresses) >> shift, Keys);
}

// The lanes whose key is the same as, and less than, that of the lane before.
template <size_t... kLane>
[[gnu::always_inline]] inline std::pair<LaneMask, LaneMask> compare_with_previous(
    const Keys& keys, std::index_sequence<kLane...> /*lanes*/) {
  const Keys before = __builtin_shufflevector(keys, keys, (kLane + kWarpSize - 1) % kWarpSize...);
  return {lanes_where(keys == before), lanes_where(keys < before)};
}

template <unsigned kDistance, size_t... kLane>
[[gnu::always_inline]] inline bool reads_in_pairs(const Keys& keys, LaneMask lanes,
                                                  std::index_sequence<kLane...> /*lanes*/) {
  constexpr LaneMask kLower = kDistance == 1 ? 0x55555555 : 0x33333333;
  const Keys partners = __builtin_shufflevector(keys, keys, (kLane ^ kDistance)...);
  return (lanes_where(keys != partners) & lanes & lanes >> kDistance & kLower) == 0;
}

[[gnu::always_inline]] inline LaneMask first_with_each_key(const Keys& keys, LaneMask lanes) {
  const auto [same, less] = compare_with_previous(keys, Lanes());
  const LaneMask starts = lanes & ~(lanes << 1);
  const LaneMask candidates = (lanes & ~same) | starts;
  if ((less & lanes & ~starts) == 0 && std::has_single_bit(starts)) return candidates;
  const auto singly = __builtin_bit_cast(PerLane<uint32_t>, keys);
  LaneMask repeats = 0;
  for (const unsigned first : EachLane{candidates})
    repeats |= lanes_where(keys == singly[first]) & (kAllLanes - 1) << first;
  return candidates & ~repeats;
}

[[gnu::always_inline]] inline uint32_t most_in_one_bank(const Keys& keys, LaneMask lanes, uint32_t banks) {
  const Keys bank = keys & (banks - 1);
  const Keys chosen = __builtin_convertvector(__builtin_bit_cast(Flags, lanes), Keys) & 1;
  if (std::popcount(__builtin_reduce_or(chosen << bank)) == std::popcount(lanes)) return 1;
  const auto singly = __builtin_bit_cast(PerLane<uint32_t>, bank);
  PerLane<uint8_t> counts{};
  uint8_t most = 0;
  for (const unsigned lane : EachLane{lanes}) most = std::max(most, ++counts[singly[lane]]);
  return most;
}

}  // namespace

GRIDLOCK_VECTORISED LaneMask first_in_each_piece(const Access& access, unsigned shift) {
  Keys keys;
  find_keys(keys, access, shift);
  return first_with_each_key(keys, access.lanes);
}

Traffic global_traffic(const Access& access, uint32_t generation) {
  if (generation < kFirstWithWholeWarps) return half_warp_traffic(access, generation);
  return {.sectors = static_cast<uint32_t>(std::popcount(first_in_each_piece(access, std::countr_zero(kSectorBytes))))};
}

// A wavefront moves one line, so wide accesses go by half or quarter warps.
GRIDLOCK_VECTORISED Wavefronts bank_wavefronts(const Access& access, Sharing sharing, uint32_t generation) {
  if (generation < kFirstWithWholeWarps) return half_warp_wavefronts(access, sharing);
  const unsigned shift = std::countr_zero(std::clamp(access.bytes, kWordBytes, kWidestSharedAccess));
  Keys keys;
  find_keys(keys, access, shift);
  const uint32_t banks = kLineBytes >> shift;
  const bool in_pairs =
      banks < kWarpSize && sharing == Sharing::kPairs &&
      (reads_in_pairs<1>(keys, access.lanes, Lanes()) || reads_in_pairs<2>(keys, access.lanes, Lanes()));
  const uint32_t group = in_pairs ? 2 * banks : banks;
  Wavefronts result;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    const LaneMask lanes = access.lanes & low_bits(group) << first;
    if (lanes == 0) continue;
    const uint32_t count =
        most_in_one_bank(keys, sharing == Sharing::kNone ? lanes : first_with_each_key(keys, lanes), banks);
    result.count += count;
    result.conflicts += count - 1;
  }
  return result;
}

GRIDLOCK_VECTORISED uint32_t most_at_one_address(const Access& access, LaneMask among) {
  Keys keys;
  find_keys(keys, access, 0);
  int most = 0;
  while (std::popcount(among) > most) {
    const uint32_t key = keys[first_lane(among)];
    const LaneMask same = among & lanes_where(keys == key);
    most = std::max(most, std::popcount(same));
    among &= ~same;
  }
  return most;
}

}  // namespace gridlock::profile
