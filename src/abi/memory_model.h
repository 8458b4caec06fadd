// What PTX says about a memory access, and where each state space lies in the generic address space.
#pragma once

#include <cstdint>

namespace gridlock::abi {

// Global and generic addresses have 64 bits, the others 32. Constant memory is global memory.
enum class Space : uint8_t { kGeneric, kGlobal, kShared, kLocal, kParam };

enum class Order : uint8_t { kWeak, kVolatile, kRelaxed, kAcquire, kRelease, kAcquireRelease, kSequential };
enum class Scope : uint8_t { kBlock, kCluster, kGpu, kSystem };

// The floating-point operations take their format from the access's size: half, float or double.
enum class Atomic : uint8_t {
  kAdd,
  kMinSigned,
  kMinUnsigned,
  kMaxSigned,
  kMaxUnsigned,
  kAnd,
  kOr,
  kXor,
  kIncrement,
  kDecrement,
  kExchange,
  kCompareAndSwap,
  kFloatAdd,
  kFloatMin,
  kFloatMax,
  kBfloatAdd,
  kBfloatMin,
  kBfloatMax,
};

struct Access {
  Space space = Space::kGeneric;
  Order order = Order::kWeak;
  Scope scope = Scope::kSystem;
  Atomic atomic = Atomic::kAdd;  // of atomic accesses only

  bool operator==(const Access&) const = default;
};

constexpr bool has_wide_addresses(Space space) { return space == Space::kGeneric || space == Space::kGlobal; }

// The generic address of address 0 in `space`. The windows lie above every address that a process can map.
constexpr uint64_t window(Space space) {
  return has_wide_addresses(space) ? 0 : (uint64_t{0x7e} << 56) + (uint64_t{static_cast<uint8_t>(space)} << 36);
}
inline constexpr uint64_t kWindowBytes = uint64_t{1} << 32;

// Shared variables start here, above the bytes that CUDA reserves for itself.
inline constexpr uint32_t kFirstSharedAddress = 1024;

// The top byte of a shared address is 0 for the block's own memory, else 1 + the rank of a block in its cluster.
inline constexpr unsigned kSharedRankShift = 24;

}  // namespace gridlock::abi
