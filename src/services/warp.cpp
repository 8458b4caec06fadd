// Operand 0 is each lane's members, and operand 1 the lanes' values.
#include <algorithm>
#include <bit>
#include <cmath>

#include "abi/service_variants.h"
#include "services/family.h"

namespace gridlock::services {
namespace {

using abi::Atomic;
using abi::WarpCall;

constexpr uint32_t kCanonicalNan = 0x7fffffff;

void match(WarpCall& call) {
  const PerLane<uint64_t>& values = call.values[1];
  for (const unsigned lane : EachLane{call.lanes}) {
    LaneMask alike = 0;
    for (unsigned other = 0; other < kWarpSize; ++other) alike |= LaneMask{values[other] == values[lane]} << other;
    call.values[0][lane] &= alike;
  }
}

bool is_nan(uint32_t bits) { return std::isnan(std::bit_cast<float>(bits)); }

// Orders floats as integers, with -0 below +0.
int32_t float_rank(uint32_t bits) { return static_cast<int32_t>(bits >> 31 != 0 ? bits ^ 0x7fffffff : bits); }

uint32_t choose_float(abi::WarpReduction form, uint32_t left, uint32_t right) {
  if (form.nan_wins ? is_nan(left) || is_nan(right) : is_nan(left) && is_nan(right)) return kCanonicalNan;
  if (is_nan(left) || is_nan(right)) return is_nan(left) ? right : left;
  return (float_rank(left) < float_rank(right)) == (form.operation == Atomic::kFloatMin) ? left : right;
}

uint32_t combine(abi::WarpReduction form, uint32_t left, uint32_t right) {
  switch (form.operation) {
    case Atomic::kAdd:
      return left + right;
    case Atomic::kMinUnsigned:
      return std::min(left, right);
    case Atomic::kMaxUnsigned:
      return std::max(left, right);
    case Atomic::kMinSigned:
      return std::min<int32_t>(left, right);
    case Atomic::kMaxSigned:
      return std::max<int32_t>(left, right);
    case Atomic::kAnd:
      return left & right;
    case Atomic::kOr:
      return left | right;
    case Atomic::kXor:
      return left ^ right;
    default:
      return choose_float(form, left, right);
  }
}

uint32_t reduce_over(abi::WarpReduction form, LaneMask members, const PerLane<uint64_t>& values) {
  uint32_t result = values[first_lane(members)];
  for (const unsigned lane : EachLane{members & (members - 1)}) result = combine(form, result, values[lane]);
  return result;
}

void reduce(WarpCall& call) {
  const auto form = abi::from_variant<abi::WarpReduction>(call.variant);
  LaneMask members = 0;
  uint32_t result = 0;
  for (const unsigned lane : EachLane{call.lanes}) {
    if (const LaneMask own = call.values[0][lane] | lane_bit(lane); own != members) {
      members = own;
      result = reduce_over(form, members, call.values[1]);
    }
    call.values[0][lane] = result;
  }
}

constexpr NamedService kServices[] = {{"warp.match", match}, {"warp.reduce", reduce}};

}  // namespace

Family warp_services() { return kServices; }

}  // namespace gridlock::services
