#include "engine/part.h"

#include <algorithm>
#include <cstring>

namespace gridlock::engine {
namespace {

// Calls `visit` with the offset of each element of a slot, and the lanes that share it.
void for_each_element(abi::Slot slot, auto visit) {
  for (unsigned first = 0; first < kWarpSize; first += slot.lanes) {
    visit(slot.offset + first / slot.lanes * slot.bytes, static_cast<LaneMask>(low_bits(slot.lanes) << first));
  }
}

bool agree(abi::Slot slot, const Part& a, const Part& b) {
  if (slot.lanes == 1) return true;
  bool same = true;
  for_each_element(slot, [&](size_t offset, LaneMask sharers) {
    if ((sharers & a.lanes) != 0 && (sharers & b.lanes) != 0)
      same &= std::memcmp(a.frame + offset, b.frame + offset, slot.bytes) == 0;
  });
  return same;
}

void blend(abi::Slot slot, const Part& into, const Part& from) {
  if (slot.bytes == 0) {
    auto& mask = *reinterpret_cast<LaneMask*>(into.frame + slot.offset);
    mask = (mask & ~from.lanes) | (*reinterpret_cast<const LaneMask*>(from.frame + slot.offset) & from.lanes);
    return;
  }
  for_each_element(slot, [&](size_t offset, LaneMask sharers) {
    if ((sharers & from.lanes) != 0) std::memcpy(into.frame + offset, from.frame + offset, slot.bytes);
  });
}

}  // namespace

LaneMask Part::pending_lanes(const abi::KernelInfo& info) const {
  LaneMask all = 0;
  for (const LaneMask mask : pending(info)) all |= mask;
  return all;
}

uint64_t Part::value(abi::Slot slot, unsigned lane) const {
  if (slot.bytes == 0) return *reinterpret_cast<const LaneMask*>(frame + slot.offset) >> lane & 1;
  uint64_t element = 0;
  std::memcpy(&element, frame + slot.offset + lane / slot.lanes * slot.bytes, slot.bytes);
  return element;
}

Part Part::split_off(const abi::KernelInfo& info, LaneMask leaving) {
  Part other{.own_frame = Buffer(info.frame_bytes), .lanes = lanes, .state = state, .budget = budget};
  other.frame = other.own_frame.data();
  std::memcpy(other.frame, frame, info.frame_bytes);
  const auto keep = [&](Part& part, LaneMask kept) {
    part.lanes &= kept;
    part.header().active &= kept;
    for (LaneMask& mask : part.pending(info)) mask &= kept;
  };
  keep(other, leaving);
  keep(*this, ~leaving);
  return other;
}

bool Part::try_merge(const abi::KernelInfo& info, const Part& other) {
  const auto is_all_here = [](const Part& part) { return part.header().active == part.lanes; };
  if (header().stop != other.header().stop || state != other.state || !is_all_here(*this) || !is_all_here(other))
    return false;
  const abi::Stop& here = stop(info);
  if (here.kind == abi::Stop::Kind::kMeet &&
      row(info, 0)[first_lane(lanes)] != other.row(info, 0)[first_lane(other.lanes)]) {
    return false;
  }
  if (!std::ranges::all_of(here.live, [&](abi::Slot slot) { return agree(slot, *this, other); })) return false;
  for (const abi::Slot slot : here.live) blend(slot, *this, other);
  for (uint32_t index = 0; index < here.rows; ++index) {
    for (const unsigned lane : EachLane{other.lanes}) row(info, index)[lane] = other.row(info, index)[lane];
  }
  header().active = lanes |= other.lanes;
  return true;
}

}  // namespace gridlock::engine
