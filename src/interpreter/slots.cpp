#include "interpreter/slots.h"

#include <cstring>

#include "support/numbers.h"
#include "support/vectorised.h"

namespace gridlock::interpreter {
namespace {

template <class Element>
Element element(const std::byte* elements, unsigned index) {
  Element value;
  std::memcpy(&value, elements + index * sizeof value, sizeof value);
  return value;
}

[[gnu::always_inline]] inline void with_element_type(abi::Slot slot, auto visit) {
  switch (slot.bytes) {
      // clang-format off
    case 1: return visit(uint8_t{});
    case 2: return visit(uint16_t{});
    case 4: return visit(uint32_t{});
    default: return visit(uint64_t{});
      // clang-format on
  }
}

GRIDLOCK_VECTORISED LaneMask pack(const Row& predicate) {
  uint64_t mask = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) mask |= predicate[lane] << lane;
  return mask;
}

GRIDLOCK_VECTORISED void read(abi::Slot slot, const std::byte* from, const PerLane<int64_t>& offsets, uint64_t mask,
                              Row& __restrict row) {
  if (slot.bytes == 0) {
    const uint64_t lanes = element<LaneMask>(from, 0);
    for (uint64_t lane = 0; lane < kWarpSize; ++lane) row[lane] = lanes >> lane & 1;
    return;
  }
  with_element_type(slot, [&]<class Element>(Element) __attribute__((always_inline)) {
    if (slot.lanes == 1) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = element<Element>(from, lane) & mask;
      return;
    }
    constexpr unsigned kSmallestGroup = 8;
    for (unsigned first = 0; first < kWarpSize; first += kSmallestGroup) {
      const uint64_t base = element<Element>(from, first >> std::countr_zero(slot.lanes));
      for (unsigned lane = first; lane < first + kSmallestGroup; ++lane) row[lane] = (base + offsets[lane]) & mask;
    }
  });
}

GRIDLOCK_VECTORISED void write(abi::Slot slot, std::byte* __restrict to, const Row& row, LaneMask lanes) {
  with_element_type(slot, [&]<class Element>(Element) __attribute__((always_inline)) {
    const auto put = [&](unsigned index, Element value) {
      std::memcpy(to + index * sizeof value, &value, sizeof value);
    };
    if (slot.lanes > 1) {
      for (unsigned first = 0, index = 0; first < kWarpSize; first += slot.lanes) put(index++, row[first]);
    } else if (lanes == kAllLanes) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) put(lane, row[lane]);
    } else {
      for (const unsigned lane : EachLane{lanes}) put(lane, row[lane]);
    }
  });
}

}  // namespace

LaneMask mask_of(const Row& predicate) { return pack(predicate); }

void load(abi::Slot slot, const std::byte* area, const PerLane<int64_t>& offsets, unsigned bits, Row& row) {
  read(slot, area + slot.offset, offsets, low_bits(bits), row);
}

void store(abi::Slot slot, std::byte* area, const Row& row, LaneMask lanes) {
  std::byte* to = area + slot.offset;
  if (slot.bytes != 0) return write(slot, to, row, lanes);
  const LaneMask blended = (element<LaneMask>(to, 0) & ~lanes) | (mask_of(row) & lanes);
  std::memcpy(to, &blended, sizeof blended);
}

}  // namespace gridlock::interpreter
