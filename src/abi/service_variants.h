// What WarpCall::variant means to the services that have more than one form.
#pragma once

#include <bit>
#include <cstdint>

#include "abi/memory_model.h"

namespace gridlock::abi {

// "mbarrier.arrive": any of these bits.
enum Arrival : uint8_t { kArriveAndDrop = 1, kArriveWithoutCompleting = 2 };

// "warp.reduce"
struct alignas(uint64_t) WarpReduction {
  Atomic operation = Atomic::kAdd;
  bool nan_wins = false;
  uint8_t unused[6] = {};
};

// The bulk copies.
struct alignas(uint64_t) BulkCopy {
  Atomic reduction = Atomic::kExchange;  // kExchange: a plain copy
  uint8_t element_bytes = 0;             // of a reduction
  bool signals = false;                  // an mbarrier
  bool multicast = false;
  uint8_t dimensions = 0;  // of a tensor
  bool im2col = false;
  uint8_t unused[2] = {};
};

constexpr uint64_t to_variant(auto form) { return std::bit_cast<uint64_t>(form); }
template <class Form>
constexpr Form from_variant(uint64_t variant) {
  return std::bit_cast<Form>(variant);
}

}  // namespace gridlock::abi
