#pragma once

#include <any>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "device/host_call.h"
#include "engine/launch.h"

namespace gridlock::device {

struct Stream;
using StreamRef = std::shared_ptr<Stream>;

// A point in a stream: the end of its first `count` operations.
struct Mark {
  StreamRef stream;
  uint64_t count = 0;

  [[nodiscard]] bool reached() const;
};
using Marks = std::vector<Mark>;

// Why an operation cannot start.
enum class Hold : uint8_t {
  kStreamOrder,   // its own stream has earlier work
  kLegacyStream,  // the legacy stream and the blocking streams wait for each other
  kEvent,
  kGraphEdge,
  kLazyLoading,  // loading a kernel waits for all earlier kernels, and later ones wait for the loading
  kFirstPrintf,  // so does setting up printf
  kFirstMalloc,  // and the device heap
  kConnections,  // every hardware queue has work waiting behind a running kernel
  kOtherTenant,  // the GPU cannot preempt, and runs a kernel of another context
};

struct Dependency {
  Mark mark;
  Hold hold;
};

// Rows of bytes in memory that kernels can reach.
struct Box {
  uint64_t address = 0;
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t depth = 1;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  [[nodiscard]] uint64_t row(uint64_t index) const {
    return address + index % height * row_pitch + index / height * slice_pitch;
  }
  [[nodiscard]] uint64_t rows() const { return height * depth; }
};

// A copy or a memset.
struct Transfer {
  std::function<void()> run;
  Range writes;
  // For observers. Pageable memory has no box.
  std::optional<Box> to;
  std::optional<Box> from;
  bool host_waits = false;
  // In place of `to`, if pointers in device memory say where. They are known once the work before it is done.
  std::function<std::vector<Box>()> find_targets;
};

// Code of the program's. After a fault it is told so, instead of waiting for the work before it.
struct Callback {
  std::function<void(std::optional<abi::Fault>)> run;
};

// Takes no time: an event's record, or a wait. `reached`, if set, runs with the engine's lock held.
struct Marker {
  std::function<void()> reached;
  bool timed = false;
};

using Work = std::variant<Marker, engine::Launch, Transfer, Callback>;

struct Operation {
  enum class State : uint8_t { kQueued, kRunning, kDone };

  Work work;  // moved out when it starts
  const engine::Program* kernel = nullptr;
  Stream* stream = nullptr;
  uint64_t serial = 0;  // the order of issue, over all streams
  HostCall call;
  std::vector<Dependency> after;
  State state = State::kQueued;
};

struct Stream {
  enum class Kind : uint8_t { kLegacy, kBlocking, kNonBlocking, kGraphBranch, kOfKernel };

  Kind kind = Kind::kBlocking;
  unsigned device = 0;
  TenantId tenant = 0;
  engine::Partition partition;  // of a green context's stream
  int priority = 0;
  uint64_t id = 0;  // counts the process's streams
  const void* created_at = nullptr;
  uint64_t parent = 0;  // if a kernel made it, the id of that kernel's stream

  // Guarded by the engine's lock.
  std::map<int, std::any> hints;  // kept for the API
  std::deque<Operation> queue;    // from the oldest unfinished operation on
  uint64_t finished = 0;
  uint64_t kernels_queued = 0;
  uint64_t last_kernel = 0;  // the count of operations up to and including it

  [[nodiscard]] uint64_t issued() const { return finished + queue.size(); }
};

// Of two streams of one tenant.
constexpr bool wait_for_each_other(Stream::Kind one, Stream::Kind other) {
  using Kind = Stream::Kind;
  return (one == Kind::kLegacy && other == Kind::kBlocking) || (one == Kind::kBlocking && other == Kind::kLegacy);
}

inline bool Mark::reached() const { return stream == nullptr || stream->finished >= count; }

}  // namespace gridlock::device
