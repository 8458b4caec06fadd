#include "device/queues.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "device/stream_observer.h"

namespace gridlock::device {
namespace {

using State = Operation::State;

bool synchronises_implicitly(const Stream& one, const Stream& other) {
  return one.tenant == other.tenant && one.partition == other.partition && wait_for_each_other(one.kind, other.kind);
}

const Dependency* first_unmet(const Operation& operation) {
  const auto unmet = std::ranges::find_if(operation.after, [](const Dependency& on) { return !on.mark.reached(); });
  return unmet == operation.after.end() ? nullptr : &*unmet;
}

// What a kernel launches is part of that kernel, which came before the gate.
bool holds_up(const Queues::Gate& gate, const Stream& stream) {
  return stream.kind != Stream::Kind::kOfKernel && (!gate.partition || gate.partition == stream.partition);
}

bool runs_kernel(const Stream& stream) {
  return stream.queue.front().kernel != nullptr && stream.queue.front().state == State::kRunning;
}

// The operation that blocks the stream's hardware queue, by waiting in it behind a running kernel.
const Operation* blocks_connection(const Stream& stream) {
  if (stream.kind == Stream::Kind::kGraphBranch) return nullptr;  // how graphs use the queues has not been measured
  if (stream.kind == Stream::Kind::kOfKernel) return nullptr;
  if (!runs_kernel(stream)) return nullptr;
  const auto blocks = std::find_if(stream.queue.begin() + 1, stream.queue.end(), [](const Operation& operation) {
    const auto* marker = std::get_if<Marker>(&operation.work);
    return operation.kernel != nullptr || (marker != nullptr && marker->timed);
  });
  return blocks == stream.queue.end() ? nullptr : &*blocks;
}

bool same_kernel(const engine::Program* one, const engine::Program* other) {
  return one != nullptr && other != nullptr && one->origin().source == other->origin().source &&
         one->origin().symbol == other->origin().symbol;
}

}  // namespace

Queues::Queues(engine::Engine& engine, CallbackThread& callbacks, const Options& options)
    : engine_(engine),
      callbacks_(callbacks),
      devices_(options.devices),
      connections_(options.connections),
      preempts_(options.gpu.arch.compute_preemption) {}

Queues::TenantState& Queues::state_of(TenantId tenant) {
  if (tenant >= tenants_.size()) tenants_.resize(tenant + 1);
  return tenants_[tenant];
}

Mark Queues::enqueue(const StreamRef& stream, Work work, std::vector<Dependency> after) {
  for (const StreamRef& other : busy_) {
    if (synchronises_implicitly(*stream, *other)) after.push_back({{other, other->issued()}, Hold::kLegacyStream});
  }
  add_gates(*stream, after);
  const engine::Program* kernel = nullptr;
  if (const auto* launch = std::get_if<engine::Launch>(&work); launch != nullptr && !launch->is_stand_in) {
    kernel = launch->program.get();
    std::vector<Dependency>& fence = state_of(stream->tenant).fence;
    std::erase_if(fence, [](const Dependency& on) { return on.mark.reached(); });
    std::ranges::copy_if(fence, std::back_inserter(after), [&](const auto& on) {
      return on.mark.stream != stream && stream->kind != Stream::Kind::kOfKernel;
    });
    ++stream->kernels_queued;
    stream->last_kernel = stream->issued() + 1;
  }
  const bool was_idle = stream->queue.empty();
  stream->queue.push_back({std::move(work), kernel, stream.get(), next_serial_++, current_call(), std::move(after)});
  Mark done{stream, stream->issued()};
  for (StreamObserver* observer : observers_) observer->issued(stream->queue.back());
  if (was_idle) {
    busy_.push_back(stream);
    advance();
  }
  return done;
}

void Queues::add_gates(const Stream& stream, std::vector<Dependency>& after) {
  std::vector<Gate>& gates = state_of(stream.tenant).gates;
  std::erase_if(gates, [](const Gate& gate) { return gate.mark.reached(); });
  for (const Gate& gate : gates) {
    if (holds_up(gate, stream)) after.push_back({gate.mark, Hold::kEvent});
  }
}

void Queues::fence_kernels(TenantId tenant, Hold why) {
  for (StreamObserver* observer : observers_) observer->kernels_fenced(tenant);
  std::vector<Dependency>& fence = state_of(tenant).fence;
  for (const Mark& mark : kernels_on(tenant)) {
    std::erase_if(fence, [&](const Dependency& on) { return on.mark.stream == mark.stream; });
    fence.push_back({mark, why});
  }
}

Marks Queues::kernels_on(TenantId tenant) const {
  Marks marks;
  for (const StreamRef& stream : busy_) {
    if (stream->tenant == tenant && stream->kernels_queued > 0) marks.push_back({stream, stream->last_kernel});
  }
  return marks;
}

Marks Queues::work_before(const StreamRef& stream) const {
  Marks marks;
  for (const StreamRef& other : busy_) {
    if (other == stream || synchronises_implicitly(*stream, *other)) marks.push_back({other, other->issued()});
  }
  if (stream->tenant >= tenants_.size()) return marks;
  for (const Gate& gate : tenants_[stream->tenant].gates) {
    if (holds_up(gate, *stream) && !gate.mark.reached()) marks.push_back(gate.mark);
  }
  return marks;
}

Marks Queues::work_on(TenantId tenant) const {
  Marks marks;
  for (const StreamRef& stream : busy_) {
    if (stream->tenant == tenant) marks.push_back({stream, stream->issued()});
  }
  return marks;
}

bool Queues::in_engine(TenantId tenant) const {
  return std::ranges::any_of(busy_, [&](const StreamRef& stream) {
    const Operation& head = stream->queue.front();
    return stream->tenant == tenant && head.state == State::kRunning && !std::holds_alternative<Callback>(head.work);
  });
}

void Queues::fail(TenantId tenant, abi::Fault fault) {
  if (state_of(tenant).fault) return;
  state_of(tenant).fault = fault;
  engine_.abort(tenant, fault);
  advance();
}

// As on an H100, one context's fault is that of all the process's contexts on the GPU.
void Queues::fail_device(unsigned device, abi::Fault fault) {
  for (TenantId tenant = device; tenant < tenants_.size(); tenant += devices_) fail(tenant, fault);
}

// Starts all that can start. Starting may finish an operation, which calls this again.
void Queues::advance() {
  if (std::exchange(advancing_, true)) return;
  while (Operation* operation = oldest_ready()) start(*operation);
  advancing_ = false;
}

Operation* Queues::oldest_ready() const {
  Operation* oldest = nullptr;
  for (const StreamRef& stream : busy_) {
    Operation& head = stream->queue.front();
    if (head.state != State::kQueued || (oldest != nullptr && oldest->serial < head.serial)) continue;
    const bool held = first_unmet(head) != nullptr || waits_for_gpu(head);
    if (!held || fault(stream->tenant)) oldest = &head;
  }
  return oldest;
}

bool Queues::waits_for_gpu(const Operation& head) const {
  const Stream& stream = *head.stream;
  if (head.kernel == nullptr || stream.kind == Stream::Kind::kOfKernel) return false;
  return head.serial > connections_full_after(stream.tenant) || other_tenant_on_gpu(stream) != nullptr;
}

// A GPU without preemption goes from one context to another only between kernels.
const Stream* Queues::other_tenant_on_gpu(const Stream& stream) const {
  if (preempts_) return nullptr;
  const auto other = std::ranges::find_if(busy_, [&](const StreamRef& busy) {
    return busy->device == stream.device && busy->tenant != stream.tenant && runs_kernel(*busy);
  });
  return other != busy_.end() ? other->get() : nullptr;
}

// The serial of the operation that blocked the tenant's last free hardware queue. Later kernels wait too.
uint64_t Queues::connections_full_after(TenantId tenant) const {
  constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();
  if (busy_.size() <= connections_) return kNever;
  std::vector<uint64_t> serials;
  for (const StreamRef& stream : busy_) {
    const Operation* blocker = stream->tenant == tenant ? blocks_connection(*stream) : nullptr;
    if (blocker != nullptr) serials.push_back(blocker->serial);
  }
  if (serials.size() < connections_) return kNever;
  std::ranges::nth_element(serials, serials.begin() + (connections_ - 1));
  return serials[connections_ - 1];
}

void Queues::start(Operation& operation) {
  operation.state = State::kRunning;
  const std::optional<abi::Fault> fault = this->fault(operation.stream->tenant);
  const auto finished = [this, &operation] { finish(operation); };
  for (StreamObserver* observer : observers_) {
    if (!fault) observer->starting(operation);
  }

  if (auto* marker = std::get_if<Marker>(&operation.work)) {
    if (marker->reached) marker->reached();
    retire(operation);
  } else if (auto* callback = std::get_if<Callback>(&operation.work)) {
    callbacks_.post([run = std::move(callback->run), fault] { run(fault); }, finished);
  } else if (fault) {
    retire(operation);
  } else if (auto* transfer = std::get_if<Transfer>(&operation.work)) {
    engine_.post(std::move(transfer->run), finished);
  } else {
    auto& launch = std::get<engine::Launch>(operation.work);
    launch.issued = operation.serial;
    launch.finished = [this, &operation](std::optional<abi::Fault> own_fault) {
      if (own_fault) fail_device(operation.stream->device, *own_fault);
      finish(operation);
    };
    engine_.submit(std::move(launch));
  }
}

void Queues::finish(Operation& operation) {
  retire(operation);
  advance();
}

void Queues::retire(Operation& operation) {
  operation.state = State::kDone;
  for (StreamObserver* observer : observers_) observer->finished(operation);
  Stream& stream = *operation.stream;
  while (!stream.queue.empty() && stream.queue.front().state == State::kDone) {
    if (stream.queue.front().kernel != nullptr) --stream.kernels_queued;
    stream.queue.pop_front();
    ++stream.finished;
  }
  if (stream.queue.empty()) busy_.erase(std::ranges::find(busy_, &stream, &StreamRef::get));
}

QueuedOperation Queues::describe(const Operation& operation) const {
  const Stream& stream = *operation.stream;
  const Operation& head = stream.queue.front();
  QueuedOperation queued{.serial = operation.serial, .stream = &stream, .call = operation.call};
  if (const auto* transfer = std::get_if<Transfer>(&operation.work)) {
    queued.kind = QueuedOperation::Kind::kTransfer;
    queued.writes = transfer->writes;
  } else if (std::holds_alternative<Callback>(operation.work)) {
    queued.kind = QueuedOperation::Kind::kCallback;
  } else {
    queued.launch = &std::get<engine::Launch>(operation.work);
  }
  // Whatever holds the head of a stream holds all of it.
  if (head.state == State::kRunning) {
    queued.repeats_running_kernel = same_kernel(head.kernel, operation.kernel);
    queued.held_by = &stream;
  } else if (const Dependency* unmet = first_unmet(head)) {
    queued.hold = unmet->hold;
    queued.held_by = unmet->mark.stream.get();
  } else if (const Stream* other = other_tenant_on_gpu(stream)) {
    queued.hold = Hold::kOtherTenant;
    queued.held_by = other;
  } else {
    queued.hold = Hold::kConnections;
  }
  return queued;
}

std::vector<QueuedOperation> Queues::queued() const {
  std::vector<QueuedOperation> all;
  for (const StreamRef& stream : busy_) {
    for (const Operation& operation : stream->queue) {
      if (operation.state == State::kQueued && !std::holds_alternative<Marker>(operation.work)) {
        all.push_back(describe(operation));
      }
    }
  }
  std::ranges::sort(all, {}, &QueuedOperation::serial);
  return all;
}

void Queues::start_now(uint64_t serial) {
  for (const StreamRef& stream : busy_) {
    const auto operation = std::ranges::find(stream->queue, serial, &Operation::serial);
    if (operation == stream->queue.end()) continue;
    if (operation->state == State::kQueued) start(*operation);
    return;
  }
}

}  // namespace gridlock::device
