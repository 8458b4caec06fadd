// What a PTX statement becomes in machine code, as far as time goes.
#pragma once

#include <cstdint>
#include <vector>

#include "abi/listing.h"
#include "profile/hardware.h"
#include "profile/opcode.h"

namespace gridlock::profile {

enum class Action : uint8_t {
  kNothing,  // it is folded into the instructions that read it
  kCompute,
  kRoutine,  // a sequence with branches of its own, which holds the warp up
  kBranch,
  // From here on, the order among them matters.
  kLoad,
  kStore,
  kAtomic,
  kCopy,  // cp.async and bulk copies, which the warp does not wait for
  kShuffle,
  kWarpgroupProduct,
  kCommit,
  kAwaitGroups,
  kSignal,  // mbarriers, and barriers with a thread count
  kBarrier,
  kFence,
};

struct Cost {
  Action action = Action::kCompute;
  Pipe pipe = Pipe::kAny;
  float issues = 1;
  float busy = 0;  // cycles of the pipe
  float latency = 0;
};

struct Operation : Cost {
  static constexpr uint32_t kNone = ~uint32_t{0};

  uint32_t statement = 0;
  std::vector<uint32_t> reads;  // registers
  std::vector<uint32_t> writes;

  bool in_shared = false;
  bool in_any_space = false;
  bool is_read_only = false;  // so it may pass stores and barriers
  bool is_ordered = false;
  bool is_release = false;  // for the whole GPU, so a fence comes first
  bool skips_l1 = false;
  bool is_bulk = false;
  uint32_t base = kNone;  // of its address
  int64_t offset = 0;
  uint32_t amount = 0;  // the groups that may stay pending, or a product's wavefronts

  bool only_turns_loop = false;  // an unrolled loop needs it once

  [[nodiscard]] bool has_requests() const { return action >= Action::kLoad; }
};

// By itself, with nothing folded.
Operation translate(const abi::Statement& statement, const Opcode& opcode, const Hardware& hardware);

// `count` instructions for one pipe, with an H100's latency.
Cost cost_of(Pipe pipe, double count, double latency, const Hardware& hardware);

}  // namespace gridlock::profile
