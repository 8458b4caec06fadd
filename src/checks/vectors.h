// A number for each lane, in the CPU's vector registers.
#pragma once

#include <cstring>

#include "support/lanes.h"

namespace gridlock::checks {

// Everything here is inlined, so that it takes the vector width of a GRIDLOCK_VECTORISED caller.
template <class T>
struct Vector {
  using Raw [[clang::ext_vector_type(kWarpSize)]] = T;
  using Half [[clang::ext_vector_type(kWarpSize / 2)]] = T;
  using Bits [[clang::ext_vector_type(kWarpSize)]] = bool;
  Raw raw;

  [[gnu::always_inline]] static Vector from(const T* memory) {
    Vector vector;
    std::memcpy(&vector.raw, memory, sizeof(Raw));
    return vector;
  }
  [[gnu::always_inline]] static Vector from_halves(const T* low, const T* high) {
    Half halves[2];
    std::memcpy(&halves[0], low, sizeof(Half));
    std::memcpy(&halves[1], high, sizeof(Half));
    return {__builtin_shufflevector(halves[0], halves[1], 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
                                    18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31)};
  }
  [[gnu::always_inline]] static Vector lane_numbers() {
    return {{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
             16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}};
  }
  // Each lane gets the value of the one before it.
  [[nodiscard, gnu::always_inline]] Vector shifted() const {
    return {__builtin_shufflevector(raw, raw, 31, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
                                    20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30)};
  }

  [[nodiscard, gnu::always_inline]] LaneMask equal(const Vector& other) const {
    return __builtin_bit_cast(LaneMask, __builtin_convertvector(raw == other.raw, Bits));
  }
  [[nodiscard, gnu::always_inline]] LaneMask at_least(const Vector& other) const {
    return __builtin_bit_cast(LaneMask, __builtin_convertvector(raw >= other.raw, Bits));
  }
  [[nodiscard, gnu::always_inline]] LaneMask equal(T value) const { return equal(Vector{Raw(value)}); }
  [[nodiscard, gnu::always_inline]] LaneMask at_least(T value) const { return at_least(Vector{Raw(value)}); }
  [[nodiscard, gnu::always_inline]] LaneMask with_any(T bits) const { return ~Vector{raw & bits}.equal(0); }

  [[gnu::always_inline]] void set(LaneMask lanes, T value) { raw = __builtin_bit_cast(Bits, lanes) ? Raw(value) : raw; }
  // Only the memory of these lanes need exist.
  [[gnu::always_inline]] void load(LaneMask lanes, const T* memory) {
    raw = __builtin_masked_load(__builtin_bit_cast(Bits, lanes), memory, raw);
  }
  [[gnu::always_inline]] void store(LaneMask lanes, T* memory) const {
    __builtin_masked_store(__builtin_bit_cast(Bits, lanes), raw, memory);
  }
  [[gnu::always_inline]] void store_halves(T* low, T* high) const {
    const Half halves[] = {raw.lo, raw.hi};
    std::memcpy(low, &halves[0], sizeof(Half));
    std::memcpy(high, &halves[1], sizeof(Half));
  }
};

}  // namespace gridlock::checks
