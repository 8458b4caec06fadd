#include "device/context.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "device/capture.h"
#include "device/module.h"
#include "device/stream_observer.h"
#include "engine/dispatcher.h"
#include "gpu/attributes.h"
#include "support/process.h"

namespace gridlock::device {
namespace {

constexpr std::chrono::milliseconds kGraceAtExit(250);
// More than the memory of a real GPU allows.
constexpr unsigned kMostTenantsPerDevice = 512;

// A wait names only the streams that were busy, but it is one for the idle ones too.
void tell_of_wait(StreamObserver& observer, TenantId tenant, const BlockedCall& call) {
  using Reason = BlockedCall::Reason;
  for (const Mark& mark : call.waits_for) observer.host_passed(mark);
  if (call.reason == Reason::kDevice || call.reason == Reason::kImplicit) observer.host_synchronised(tenant);
}

}  // namespace

Context::Context(Options options, report::Sink& sink)
    : options_(std::move(options)),
      sink_(sink),
      code_cache_(options_.cache, options_.compiler),
      engine_(std::make_unique<engine::Engine>(
          engine::Engine::Options{.gpu = options_.gpu, .jobs = options_.jobs, .policy = options_.policy}, memory_,
          sink)),
      callbacks_(*engine_),
      queues_(*engine_, callbacks_, options_),
      host_threads_(*engine_),
      captures_(std::make_unique<Captures>(*this)),
      devices_(options_.devices),
      tenants_(size_t{options_.devices} * kMostTenantsPerDevice) {
  const engine::Lock held = lock();
  for (unsigned index = 0; index < options_.devices; ++index) move_in(index);
}

// The engine goes first, since its threads call back into the queues.
Context::~Context() {
  callbacks_.stop();
  {
    const engine::Lock held = lock();
    for (TenantId id = 0; id < tenants_.size(); ++id) {
      if (tenants_[id]) queues_.fail(id, abi::Fault::kTrap);
    }
  }
  engine_.reset();
}

bool Context::is_news(const std::string& message) {
  const engine::Lock held = lock();
  return reported_.emplace(current_call().site, message).second;
}

TenantId Context::add_tenant(unsigned device) {
  const engine::Lock held = lock();
  for (TenantId id = device; id < tenants_.size(); id += options_.devices) {
    if (tenants_[id] && !tenants_[id]->vacant) continue;
    move_in(id);
    return id;
  }
  throw Refused(Refusal::kOutOfMemory);
}

void Context::move_in(TenantId id) {
  if (!tenants_[id]) tenants_[id] = std::make_unique<Tenant>();
  tenants_[id]->vacant = false;
  tenants_[id]->legacy_stream = create_stream(id, Stream::Kind::kLegacy);
  restore_state(id);
}

void Context::forget_fault(TenantId id) {
  const engine::Lock held = lock();
  tenants_[id]->seen_fault = std::nullopt;
  queues_.clear_fault(id);
}

void Context::remove_tenant(TenantId id) {
  const engine::Lock held = lock();
  tenants_[id]->vacant = true;
}

std::vector<TenantId> Context::tenants_on(unsigned device) {
  const engine::Lock held = lock();
  std::vector<TenantId> ids;
  for (TenantId id = device; id < tenants_.size() && tenants_[id]; id += options_.devices) {
    if (!tenants_[id]->vacant) ids.push_back(id);
  }
  return ids;
}

StreamRef Context::create_stream(TenantId tenant, Stream::Kind kind, int priority) {
  return std::make_shared<Stream>(Stream{.kind = kind,
                                         .device = device_of(tenant),
                                         .tenant = tenant,
                                         .priority = nearest_priority(priority),
                                         .id = ++streams_created_,
                                         .created_at = current_call().site});
}

int Context::nearest_priority(int priority) const { return std::clamp(priority, gpu::greatest_priority(gpu()), 0); }

void Context::order_after(const StreamRef& stream, const StreamRef& other) {
  const engine::Lock held = lock();
  std::vector<Dependency> after{{{other, other->issued()}, Hold::kLegacyStream}};
  for (const Mark& mark : queues_.work_before(other)) after.push_back({mark, Hold::kLegacyStream});
  queues_.enqueue(stream, Marker{}, std::move(after));
}

Module& Context::load(binary::Image image) {
  const std::lock_guard guard(modules_mutex_);
  return *modules_.emplace_back(std::make_unique<Module>(*this, std::move(image)));
}

Module& Context::load_ptx(std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  return load({.fatbin = binary::wrap_in_fatbin(*kept), .storage = kept});
}

Module& Context::own_module(const std::string& text) {
  const std::lock_guard guard(modules_mutex_);
  Module*& module = own_modules_[text];
  if (module == nullptr) module = &load_ptx(text);
  return *module;
}

void Context::wait(engine::Lock& lock, TenantId tenant, BlockedCall blocked) {
  host_threads_.wait(lock, queues_.observers().empty() ? std::exchange(blocked, {}) : blocked);
  for (StreamObserver* observer : queues_.observers()) tell_of_wait(*observer, tenant, blocked);
  engine_->flush_output();
  for (TenantId id = device_of(tenant); queues_.fault(tenant) && id < tenants_.size() && tenants_[id];
       id += options_.devices) {
    tenants_[id]->seen_fault = queues_.fault(id);
  }
  tenants_[tenant]->throw_if_faulted();
}

void Context::synchronize(TenantId tenant, BlockedCall::Reason reason) {
  captures_->forbid_on(tenant);
  engine::Lock held = lock();
  wait(held, tenant, {.reason = reason, .waits_for = queues_.work_on(tenant)});
}

void Context::synchronize(const StreamRef& stream) {
  captures_->forbid(*stream);
  engine::Lock held = lock();
  wait(held, stream->tenant, {.reason = BlockedCall::Reason::kStream, .waits_for = queues_.work_before(stream)});
  for (StreamObserver* observer : queues_.observers()) observer->host_synchronised(*stream);
}

void Context::wait_for_kernels(TenantId tenant, BlockedCall::Reason reason) {
  engine::Lock held = lock();
  host_threads_.wait(held, {.reason = reason, .waits_for = queues_.kernels_on(tenant)});
}

bool Context::query(const StreamRef& stream) {
  captures_->forbid(*stream);
  engine::Lock held = lock();
  if (!query(held, stream->tenant, queues_.work_before(stream))) return false;
  for (StreamObserver* observer : queues_.observers()) observer->host_synchronised(*stream);
  return true;
}

bool Context::query(engine::Lock& lock, TenantId tenant, Marks marks) {
  BlockedCall call{.reason = BlockedCall::Reason::kEvent, .waits_for = std::move(marks)};
  if (!call.released()) return false;
  wait(lock, tenant, std::move(call));
  return true;
}

void Context::work_while_possible(engine::Lock& lock, const std::function<bool()>& done) {
  while (!engine_->work_until(lock, done) && !engine_->dispatcher().is_idle()) {
  }
}

void Context::reset(TenantId tenant) {
  {
    engine::Lock held = lock();
    // It is not known whether a reset waits for a kernel that never ends, so that is not called a hang.
    const BlockedCall work{.waits_for = queues_.work_on(tenant)};
    work_while_possible(held, [&] { return work.released(); });
    discard_work(held, tenant);
    engine_->flush_output();
    for (StreamObserver* observer : queues_.observers()) observer->resetting(tenant);
    restore_state(tenant);
  }
  memory_.reset(tenant);
  const std::lock_guard guard(modules_mutex_);
  for (const std::unique_ptr<Module>& module : modules_) module->reset(tenant);
}

bool Context::shut_down() {
  auto deadline = std::chrono::steady_clock::now() + kGraceAtExit;
  engine::Lock held = lock();
  const auto is_over = [&] {
    const auto now = std::chrono::steady_clock::now();
    if (is_running_a_tool()) deadline = now + kGraceAtExit;  // a kernel has turned out to be worth compiling
    return queues_.idle() || now >= deadline;
  };
  if (options_.policy) work_while_possible(held, is_over);  // no worker runs beside a seeded host
  while (!is_over()) {
    held.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    held.lock();
  }
  const bool finished = queues_.idle();
  for (TenantId id = 0; !finished && id < tenants_.size(); ++id) {
    if (tenants_[id]) discard_work(held, id);
  }
  engine_->flush_output();
  return finished;
}

void Context::restore_state(TenantId tenant) {
  tenants_[tenant]->state = {.limits = default_limits(gpu())};
  tenants_[tenant]->seen_fault = std::nullopt;
  queues_.clear_fault(tenant);
  if (tenant < devices_.size()) devices_[tenant] = {};
}

void Context::discard_work(engine::Lock& lock, TenantId tenant) {
  queues_.fail(tenant, abi::Fault::kTrap);
  // Kernels and copies use memory until they have really stopped. A callback may never return, and uses none.
  while (!engine_->work_until(lock, [&] { return !queues_.in_engine(tenant); })) {
  }
}

}  // namespace gridlock::device
