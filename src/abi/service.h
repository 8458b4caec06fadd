// A service is C++ code that a kernel calls for a whole warp at once: printf, an mbarrier operation, a matrix product.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "abi/memory_model.h"
#include "support/lanes.h"

namespace gridlock::abi {

// All that the analyses and the hang proof know of a service.
enum class Effect : uint8_t {
  kPure,    // a lane's results follow from its own operands
  kLanes,   // results follow from the operands of all lanes
  kMemory,  // also reads or writes memory, through the WarpCall alone
  kPoll,    // like kMemory, and made for waiting: an mbarrier test
  kOutput,  // reads memory, and changes nothing that a kernel can see: printf
  kClock,   // reads the time
  kSleep,   // lets time pass
  kOpaque,  // has state of its own, so no two calls are alike: malloc
  kTrap,    // ends the kernel
};

inline constexpr unsigned kMaxServiceValues = 272;

// How a kernel ends before its time.
enum class Fault : uint8_t {
  kTrap,
  kAssert,
  kIllegalAddress,
  kMisaligned,
  kIllegalInstruction,
  kBarrierMisuse,
  kStackOverflow
};

// One call of a service.
class WarpCall {
 public:
  LaneMask lanes = 0;    // the lanes that make the call
  uint64_t variant = 0;  // a constant that the instruction chose
  // The operands on entry, zero-extended, and the results on return: result i takes the place of operand i.
  std::span<PerLane<uint64_t>> values;

  // Checked accesses on behalf of `lane`. A bad address ends the kernel with a finding.
  virtual void read(unsigned lane, Access access, uint64_t address, std::span<std::byte> into, size_t alignment) = 0;
  virtual void write(unsigned lane, Access access, uint64_t address, std::span<const std::byte> from,
                     size_t alignment) = 0;
  // The allocation, or the block's shared memory, that `address` lies in, to be read with no further check. It is empty
  // if there is none, or if someone must be told of each access.
  struct View {
    uint64_t address = 0;
    std::span<const std::byte> bytes;
  };
  [[nodiscard]] virtual View view(Space space, uint64_t address) = 0;
  // Applies `access.atomic` to the `bytes` (2, 4 or 8) at `address`.
  virtual void reduce(unsigned lane, Access access, uint64_t address, uint64_t operand, size_t bytes) = 0;

  [[nodiscard]] virtual uint64_t clock_ticks() = 0;
  [[nodiscard]] virtual uint64_t clock_nanoseconds() = 0;
  virtual void sleep(uint64_t nanoseconds) = 0;

  // Text for the program's standard output or error, which appears when the host next synchronises.
  enum class Stream : uint8_t { kOutput, kError };
  virtual void print(Stream stream, const std::string& text) = 0;

  // The device heap. `allocate` returns a global address, or 0 when the heap is full.
  virtual uint64_t allocate(uint64_t bytes, uint64_t alignment) = 0;
  virtual void free(unsigned lane, uint64_t address) = 0;

  // Ends the kernel. With a `misuse`, such as "arrives at an mbarrier that was never initialised", it is a finding.
  [[noreturn]] virtual void fault(unsigned lane, Fault fault, const std::string& misuse) = 0;

 protected:
  ~WarpCall() = default;
};

// May throw Unsupported.
using Service = void (*)(WarpCall&);

}  // namespace gridlock::abi
