#include "engine/atomics.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "support/numbers.h"

namespace gridlock::engine {
namespace {

using abi::Atomic;

float flushed(float value) { return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value; }

template <class Real>
Real combine_reals(Atomic operation, Real a, Real b) {
  if (operation == Atomic::kFloatAdd || operation == Atomic::kBfloatAdd) return a + b;
  const bool least = operation == Atomic::kFloatMin || operation == Atomic::kBfloatMin;
  if (a == b) return std::signbit(a) == least ? a : b;
  return least ? std::fmin(a, b) : std::fmax(a, b);
}

// A float has more than twice the digits of either 16-bit format, so rounding twice does no harm.
uint64_t combine_floats(const Updates& updates, uint64_t a, uint64_t b) {
  const Atomic operation = updates.operation;
  if (updates.bytes == 8)
    return std::bit_cast<uint64_t>(combine_reals(operation, std::bit_cast<double>(a), std::bit_cast<double>(b)));
  const bool bfloat = operation >= Atomic::kBfloatAdd;
  const auto widen = [&](uint64_t bits) -> float {
    if (updates.bytes == 2 && !bfloat) return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(bfloat ? bits << 16 : bits));
    return updates.global && !bfloat ? flushed(value) : value;
  };
  const float result = combine_reals(operation, widen(a), widen(b));
  if (std::isnan(result)) return low_bits(updates.bytes * 8 - 1);
  if (updates.bytes == 4) return std::bit_cast<uint32_t>(updates.global ? flushed(result) : result);
  if (!bfloat) return std::bit_cast<uint16_t>(static_cast<_Float16>(result));
  const auto bits = std::bit_cast<uint32_t>(result);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <class Word>
Word combine(const Updates& updates, Word old, unsigned lane) {
  using Signed = std::make_signed_t<Word>;
  const auto value = static_cast<Word>(updates.operands[lane]);
  switch (updates.operation) {
      // clang-format off
    case Atomic::kAdd: return old + value;
    case Atomic::kMinSigned: return std::min<Signed>(old, value);
    case Atomic::kMinUnsigned: return std::min(old, value);
    case Atomic::kMaxSigned: return std::max<Signed>(old, value);
    case Atomic::kMaxUnsigned: return std::max(old, value);
    case Atomic::kAnd: return old & value;
    case Atomic::kOr: return old | value;
    case Atomic::kXor: return old ^ value;
    case Atomic::kIncrement: return old >= value ? 0 : old + 1;
    case Atomic::kDecrement: return old == 0 || old > value ? value : old - 1;
    case Atomic::kExchange: return value;
    case Atomic::kCompareAndSwap: return old == updates.expected[lane] ? value : old;
    default: return combine_floats(updates, old, value);
      // clang-format on
  }
}

template <class Word>
bool apply_to(const Updates& updates, std::byte* pointer) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(pointer));
  Word before = word.load();
  while (true) {
    Word after = before;
    for (const unsigned lane : EachLane{updates.lanes}) {
      updates.old_values[lane] = after;
      after = combine(updates, after, lane);
    }
    // Shared memory belongs to one CPU thread.
    if (!updates.global) word.store(after, std::memory_order_relaxed);
    if (!updates.global || word.compare_exchange_weak(before, after)) return after != before;
  }
}

}  // namespace

bool apply(const Updates& updates, std::byte* word) {
  switch (updates.bytes) {
      // clang-format off
    case 1: return apply_to<uint8_t>(updates, word);
    case 2: return apply_to<uint16_t>(updates, word);
    case 4: return apply_to<uint32_t>(updates, word);
    default: return apply_to<uint64_t>(updates, word);
      // clang-format on
  }
}

}  // namespace gridlock::engine
