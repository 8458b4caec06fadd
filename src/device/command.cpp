#include "device/command.h"

#include "device/capture.h"
#include "device/graph.h"

namespace gridlock::device {
namespace {

struct Queueing {
  Context& context;
  const StreamRef& stream;
  Form form;

  void operator()(Nothing /*nothing*/) const {}
  void operator()(KernelLaunch& request) const { launch(context, stream, std::move(request)); }
  void operator()(const Copy& request) const { copy(context, stream, request, form); }
  void operator()(const Fill& request) const { fill(context, stream, request, form); }
  void operator()(const EventRecord& request) const { record(context, stream, *request.event); }
  void operator()(const EventWait& request) const { make_stream_wait(context, stream, *request.event); }
  void operator()(const GraphLaunch& request) const { launch(context, stream, request.graph); }
  void operator()(const GraphAllocation& request) const { claim(context, request.memory); }
  void operator()(const Release& request) const { release_in_stream(context, stream, request.address); }
  void operator()(const MemoryOperations& request) const { perform(context, stream, request); }
  void operator()(Computation& request) const {
    const engine::Lock lock = context.lock();
    context.queues().enqueue(stream, std::move(request.work));
  }
  void operator()(HostFunction host) const {
    add_callback(context, stream, {[host](std::optional<abi::Fault> fault) {
                   if (!fault) host.function(host.data);
                 }});
  }
};

}  // namespace

void submit(Context& context, const StreamRef& stream, Command command, Form form) {
  if (context.captures().take(stream, command, form)) return;
  std::visit(Queueing{context, stream, form}, command);
}

void add_callback(Context& context, const StreamRef& stream, Callback callback) {
  context.captures().forbid(*stream);
  const engine::Lock lock = context.lock();
  context.queues().enqueue(stream, std::move(callback));
}

uint64_t allocate_in_stream(Context& context, const StreamRef& stream, const PoolRef& pool, uint64_t bytes) {
  if (bytes == 0 || !context.captures().status_of(*stream)) return allocate_from(context, pool, bytes);
  const auto memory = std::make_shared<GraphMemory>(context, pool->device, bytes, pool->peers);
  submit(context, stream, GraphAllocation{memory});
  return memory->range.address;
}

void validate(Context& context, TenantId tenant, const Command& command) {
  if (const auto* kernel = std::get_if<KernelLaunch>(&command)) check(context, tenant, *kernel);
  if (const auto* copy = std::get_if<Copy>(&command)) check(context, *copy);
  if (const auto* fill = std::get_if<Fill>(&command)) check(context, *fill);
  if (const auto* words = std::get_if<MemoryOperations>(&command)) check(context, tenant, *words);
  if (const auto* host = std::get_if<HostFunction>(&command)) require(host->function != nullptr);
}

}  // namespace gridlock::device
