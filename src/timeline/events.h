// What a process logs about its GPUs, in the order in which it happened. No event has a time: the CPU's would say
// nothing about a GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gpu/occupancy.h"
#include "report/finding.h"

namespace gridlock::timeline {

// An operation's place in the order of issue, over all streams.
using Serial = uint64_t;
inline constexpr Serial kNoSerial = ~Serial{0};

struct Process {
  std::string program;
  int id = 0;
};

// What like launches have in common. Shapes and calls are numbered in the order in which they are logged.
struct Shape {
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  gpu::BlockNeeds needs;
  uint32_t cluster_blocks = 0;  // 0: no cluster attribute
  int priority = 0;
  bool cooperative = false;
  bool order_matters = false;  // what it does may depend on where and when its blocks were placed
};

// A place in the host code that calls CUDA.
struct Call {
  std::string name;   // "cudaMemcpy"
  std::string place;  // "app.cu:31"
  SourceLine where;
};

struct Caller {
  int thread = 0;
  uint32_t call = 0;
};

struct Stream {
  enum class Kind : uint8_t { kLegacy, kBlocking, kNonBlocking, kGraphBranch, kOfKernel };

  uint64_t id = 0;
  uint32_t device = 0;
  uint32_t tenant = 0;  // its CUDA context
  Kind kind = Kind::kBlocking;
};

// The end of a stream's first `count` queued operations.
struct Mark {
  uint64_t stream = 0;
  uint64_t count = 0;
};

enum class Work : uint8_t { kMarker, kKernel, kTransfer, kCallback };

struct Issued {
  Serial serial = kNoSerial;  // none for a transfer that was done at once
  Work work = Work::kMarker;
  Caller caller;
  Stream stream;
  uint32_t shape = 0;
  uint64_t bytes = 0;
  std::vector<Mark> after;
};

// Later kernels wait for those issued so far.
struct Fenced {
  uint32_t tenant = 0;
};

// A call has returned, having waited for a mark, for all of a stream, or for all of a tenant.
struct Waited {
  Caller caller;
  std::optional<Mark> mark;
  std::optional<Stream> stream;
  std::optional<uint32_t> tenant;
};

// A launch has reached the block scheduler.
struct Arrived {
  Serial serial = 0;
};

// The linear blockIdx of its blocks, in placement order. Unless this says otherwise, the two are the same.
struct Ordered {
  Serial serial = 0;
  std::vector<uint64_t> blocks;
};

// Its next blocks.
struct Placed {
  Serial serial = 0;
  std::vector<gpu::SmId> sms;
};

// Blocks that were placed one after another, and did alike.
struct Ended {
  Serial serial = 0;
  uint64_t first = 0;  // how many were placed before them
  uint32_t blocks = 0;
  uint64_t work = 0;   // the instructions that each one's warps ran in loops
  uint64_t ticks = 0;  // that each saw pass on the GPU's clock
};

struct Finished {
  Serial serial = 0;
};

// Where everything stood at a hang, or when the process was asked.
struct Stood {
  enum class Needs : uint8_t { kNothing, kOwnBlock, kDeviceMemory, kHostMemory };

  // Threads that stand at one instruction.
  struct Crowd {
    Serial serial = 0;
    Needs needs = Needs::kNothing;
    std::vector<gpu::SmId> sms;
    uint64_t blocks = 0;
    report::Label label;
  };
  struct BlockedCall {
    Caller caller;
    std::vector<Mark> waits_for;
  };

  std::vector<Crowd> crowds;
  std::vector<BlockedCall> calls;
};

struct Hung {
  report::Cause cause = report::Cause::kNoSignal;
  std::string kernel;
  Serial awaited = kNoSerial;  // the operation that would end it, if it or its queued blocks could start
};

using Event =
    std::variant<Process, Shape, Call, Issued, Fenced, Waited, Arrived, Ordered, Placed, Ended, Finished, Stood, Hung>;

}  // namespace gridlock::timeline
