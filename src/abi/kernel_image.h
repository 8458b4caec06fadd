// A compiled kernel, and everything that the engine and the hang proof know about its code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/barrier.h"
#include "abi/context.h"
#include "abi/listing.h"
#include "abi/memory_model.h"
#include "abi/names.h"
#include "abi/service.h"
#include "support/dim3.h"

namespace gridlock::abi {

inline constexpr uint32_t kNoLoop = ~uint32_t{0};

// What to compile.
struct Variant {
  std::string kernel;
  Dim3 block_size;
  bool analysed = true;      // if not, every value is a vector and every branch diverges
  bool observed = false;     // it tells Context::observe of what it does without the engine
  std::string cpu;           // LLVM's name; empty for this machine's
  bool preemptible = false;  // warps can stop before what other warps can see
  uint32_t stack_limit = 0;  // cudaLimitStackSize, if the program has raised it
  bool counted = false;      // it keeps Context::tallies, and has a listing
};

// A value in a frame. `lanes` neighbouring lanes share each element; with no `bytes`, the value is a LaneMask.
struct Slot {
  uint32_t offset = 0;
  uint8_t bytes = 0;
  uint8_t lanes = 1;

  [[nodiscard]] uint32_t size() const { return bytes == 0 ? sizeof(LaneMask) : bytes * kWarpSize / lanes; }
};

// An instruction that may call the engine: a memory access, a service, a meeting, a fence or a segment's mark.
struct Site {
  enum class Kind : uint8_t { kLoad, kStore, kAtomic, kService, kMeet, kFence, kMark };
  Kind kind = Kind::kLoad;
  Access access;
  uint8_t element_bytes = 0;
  uint8_t elements = 0;
  // Of a load in observed code, a bit for each element: the kernel computes with it, or just stores it again.
  uint8_t used = 0;
  uint8_t copied = 0;
  Effect effect = Effect::kPure;
  uint32_t service = 0;  // index into KernelInfo::services
  uint64_t variant = 0;  // a service's, or a fence's immediate
  uint32_t span = 0;     // bytes that the inline check of its Bounds covers; 0 if it has none
  uint32_t position = 0;
  uint32_t statement = 0;   // in KernelInfo::listing
  uint32_t loop = kNoLoop;  // the innermost

  [[nodiscard]] uint32_t bytes() const { return element_bytes * elements; }
  // Is it made for watching other threads, or the time?
  [[nodiscard]] bool observes() const {
    if (kind == Kind::kService) return effect == Effect::kPoll || effect == Effect::kClock;
    return kind == Kind::kAtomic || (kind == Kind::kLoad && access.order != Order::kWeak);
  }
  // Is it made for communicating with other threads?
  [[nodiscard]] bool synchronises() const {
    return kind == Kind::kService ? effect == Effect::kPoll : kind == Kind::kAtomic || access.order != Order::kWeak;
  }
};

// A place where a warp can leave compiled code, and go on later.
struct Stop {
  enum class Kind : uint8_t { kExit, kBarrier, kMeet, kYield, kPreempt };
  Kind kind = Kind::kExit;
  Barrier barrier;
  bool whole_block = false;  // a plain __syncthreads(): no thread count, no result
  uint64_t meeting = 0;      // meetings pair up when this is equal
  uint32_t rows = 0;         // of a meeting: the member mask, then its values
  uint32_t site = 0;         // that a preemption point comes before, unless it is kStartPoint
  uint32_t position = 0;
  uint32_t loop = kNoLoop;        // the innermost; a yield is at its back edge
  std::vector<Slot> live;         // what the stopped lanes still need
  std::vector<uint32_t> pending;  // for each of the frame's pending masks, the position where those lanes stand
};

// The stop at the start of a preemptible kernel.
inline constexpr uint32_t kStartPoint = 1;

// Its place in Context::armed_points. No other point shares the start's.
constexpr uint64_t point_bit(uint32_t stop) { return stop == kStartPoint ? 1 : uint64_t{2} << stop % 63; }

// What a value depends on within one turn of a loop.
struct Dependence {
  std::vector<uint32_t> carried;  // indices into Loop::carried
  std::vector<uint32_t> sites;    // loads, clock reads and other services
};

struct Loop {
  struct Carried {
    Slot slot;
    uint8_t bits = 64;  // only these low bits matter to exits and writes
  };
  struct Write {
    uint32_t site = 0;
    Dependence value;  // beyond `exits`
    // A store to a fixed local address need not run in every period: its guard is part of `value`.
    bool fixed = false;
    uint32_t address = 0;
  };

  uint32_t parent = kNoLoop;
  uint32_t position = 0;
  uint32_t stack_limit = 0;  // cudaLimitStackSize, if the program has raised it
  bool counted = false;      // an exit depends on a counter, so its state does not repeat
  bool polls = false;        // an exit depends on other threads or on time: it yields in every turn
  bool cooperates = false;   // lanes that left it must not wait for those still in it
  std::vector<Carried> carried;
  Dependence exits;  // also of whatever can block or fault, and of where it writes
  std::vector<Write> writes;

  // May the engine part the lanes in it from those that have left it?
  [[nodiscard]] bool may_split() const { return cooperates || !counted; }
};

struct KernelInfo {
  uint32_t frame_bytes = 0;
  uint32_t meeting_offset = 0;  // of a frame's rows
  uint32_t local_bytes = 0;     // of one thread
  uint32_t shared_begin = 0;
  uint32_t shared_end = 0;  // of static shared memory
  uint32_t parameter_bytes = 0;
  std::vector<std::string> symbols;
  std::vector<std::string> services;
  std::vector<SharedVariable> shared;
  std::vector<Position> positions;
  std::vector<Site> sites;
  std::vector<Stop> stops;  // stop 0 is the exit
  std::vector<Loop> loops;
  std::vector<uint32_t> grid_sync_traps;  // sites that trap when the launch is not cooperative
  std::vector<Statement> listing;         // of counted code

  [[nodiscard]] bool encloses(uint32_t outer, uint32_t inner) const {
    while (inner != outer && inner != kNoLoop) inner = loops[inner].parent;
    return inner == outer;
  }
};

struct KernelImage {
  Entry entry = nullptr;
  KernelInfo info;
};

// The names under which a compiled file holds them.
inline constexpr const char* kEntrySymbol = "gridlock_kernel";
inline constexpr const char* kInfoSymbol = "gridlock_info";

std::string serialise(const KernelInfo& info);
// Reads what `serialise` wrote.
KernelInfo deserialise(const char* bytes);

}  // namespace gridlock::abi
