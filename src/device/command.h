// What a program can put into a stream, and so into a graph.
#pragma once

#include <memory>
#include <variant>

#include "device/allocation.h"
#include "device/event.h"
#include "device/launch.h"
#include "device/memory_operations.h"
#include "device/transfer.h"

namespace gridlock::device {

class Graph;
using GraphRef = std::shared_ptr<Graph>;

struct Nothing {};

struct HostFunction {
  void (*function)(void*) = nullptr;
  void* data = nullptr;
};

// Under capture these two only join streams, unless they are `external`: then they become nodes.
struct EventRecord {
  EventRef event;
  bool external = false;
};
struct EventWait {
  EventRef event;
  bool external = false;
};

struct GraphLaunch {
  GraphRef graph;
};

struct GraphAllocation {
  std::shared_ptr<GraphMemory> memory;
};

struct Release {
  uint64_t address = 0;
};

// A library's work, which a thread of the engine does in place of the library's kernels.
struct Computation {
  Transfer work;
};

using Command = std::variant<Nothing, KernelLaunch, Copy, Fill, HostFunction, EventRecord, EventWait, GraphLaunch,
                             GraphAllocation, Release, Computation, MemoryOperations>;

// Adds it to the graph that the stream is being captured into or, normally, queues it.
void submit(Context& context, const StreamRef& stream, Command command, Form form = Form::kAsynchronous);
// A callback that runs after a fault too. It cannot be captured.
void add_callback(Context& context, const StreamRef& stream, Callback callback);
// The memory exists at once. Under capture it becomes the graph's.
uint64_t allocate_in_stream(Context& context, const StreamRef& stream, const PoolRef& pool, uint64_t bytes);

// Refuses a command that could not run, as CUDA does when it becomes a node.
void validate(Context& context, TenantId tenant, const Command& command);

}  // namespace gridlock::device
