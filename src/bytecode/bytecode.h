// A kernel as steps over rows of 32 lanes. It takes a fraction of the time of machine code to make, and keeps the same
// frames, so a warp can change from one to the other at any stop.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "abi/kernel_image.h"
#include "ir/ir.h"

namespace gridlock::bytecode {

using RowId = uint32_t;
inline constexpr RowId kNoRow = ir::kNone;

// Where a value is kept while it is in no row. Rows last until the end of a block, or a stop.
enum class Area : uint8_t { kFrame, kVariables, kContextRows, kParameters, kSymbols, kSpecials };

enum class Code : uint8_t {
  kCompute,     // `op` on up to three rows
  kConstant,    // `immediate`, plus the lanes' offsets
  kWarp,        // its number in the block
  kActiveMask,  // as the operation of the IR; so are the next two
  kBallot,
  kReadLane,
  kSpread,  // each group of `slot.lanes` takes the value of its first active lane

  kLoad,        // from `slot` in `area`, plus the lanes' offsets
  kStore,       // all lanes
  kBlend,       // the active lanes
  kStoreLast,   // the last active lane alone
  kStoreVotes,  // the mask of the active lanes in which the row is true

  kAsk,           // the engine, to run site `immediate`
  kTell,          // the observers, of that site
  kTally,         // one more time at that site, as abi::Tally describes
  kCheckMembers,  // each active lane must be in its own mask, or that site faults
  kFence,         // `immediate` is an abi::Order

  kStop,         // number `index`
  kStopIfArmed,  // the same, at a preemption point
  kMeet,         // the same, if a member is elsewhere; if not, tells of site `immediate` unless that is ir::kNone
  kTurn,         // the same, if the budget does not cover `immediate` instructions

  kBranch,   // lanes in which the row is true go on; the others follow from step `index`
  kSend,     // the active lanes to block `index`, or out if that is ir::kNone
  kAbandon,  // all other lanes, since these are bound for a trap
};

// The codes come in three groups: those after which a warp just goes on, and these two.
inline constexpr Code kFirstStop = Code::kStop;
inline constexpr Code kFirstJump = Code::kBranch;

struct Step {
  Code code = Code::kCompute;
  ir::Op op = ir::Op::kConstant;
  uint8_t bits = 64;  // of the result
  uint8_t operand_bits = 64;
  Area area = Area::kFrame;
  abi::Slot slot;
  RowId result = kNoRow;
  std::array<RowId, 3> operands{kNoRow, kNoRow, kNoRow};
  uint32_t index = 0;  // of the offsets in Kernel::offsets, unless the code says otherwise
  uint64_t immediate = 0;
};

struct Kernel {
  struct Stop {
    uint32_t next_step = 0;
    std::vector<ir::BlockId> pending;  // the block of each pending mask in the frame
  };

  abi::KernelInfo info;
  std::vector<Step> steps;
  std::vector<uint32_t> block_starts;
  std::vector<Stop> stops;
  std::vector<PerLane<int64_t>> offsets;  // the first are zeros
  uint32_t threads = 0;                   // of a block
  uint32_t rows = 0;
  uint32_t variable_bytes = 0;
};

std::string serialise(const Kernel& kernel);
Kernel deserialise(std::string_view bytes);

}  // namespace gridlock::bytecode
