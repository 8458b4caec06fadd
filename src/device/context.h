// The core under the runtime and driver APIs. To run a kernel from a test:
//
//   Context context({.gpu = gpu::find_gpu("h100"), .cache = folder, .compiler = path}, sink);
//   Kernel& kernel = context.load_ptx(text).kernel("name");
//   const uint64_t data = allocate(context, 0, memory::Kind::kManaged, bytes);            // device/allocation.h
//   launch(context, context.tenant(0).legacy_stream,                                      // device/launch.h
//          {.kernel = &kernel, .shape = {.grid = {1}, .block = {32}}, .parameters = kernel.pack({&data})});
//   context.synchronize(0);
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "binary/image.h"
#include "cache/code_cache.h"
#include "device/callback_thread.h"
#include "device/device.h"
#include "device/failure.h"
#include "device/host_threads.h"
#include "device/options.h"
#include "device/queues.h"
#include "device/skipped_work.h"
#include "device/tenant.h"
#include "engine/engine.h"
#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::device {

class Captures;
class Module;

// All the GPUs of one process. Safe from any thread; a member that takes a Lock needs the engine's.
class Context {
 public:
  Context(Options options, report::Sink& sink);
  ~Context();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const gpu::Gpu& gpu() const { return options_.gpu; }
  [[nodiscard]] report::Sink& sink() const { return sink_; }
  [[nodiscard]] const cache::CodeCache& code_cache() const { return code_cache_; }
  [[nodiscard]] memory::AddressSpace& memory() { return memory_; }
  [[nodiscard]] engine::Engine& engine() { return *engine_; }
  [[nodiscard]] Captures& captures() { return *captures_; }
  [[nodiscard]] SkippedWork& skipped_work() { return skipped_work_; }
  [[nodiscard]] engine::Lock lock() { return engine_->lock(); }

  // These three need the engine's lock.
  [[nodiscard]] Queues& queues() { return queues_; }
  [[nodiscard]] HostThreads& host_threads() { return host_threads_; }
  [[nodiscard]] const CallbackThread& callbacks() const { return callbacks_; }

  // True only the first time for each call site and message, so that a loop makes one finding and not a million.
  [[nodiscard]] bool is_news(const std::string& message);

  [[nodiscard]] Device& device(unsigned index) { return devices_[index]; }
  [[nodiscard]] Tenant& tenant(TenantId id) { return *tenants_[id]; }
  [[nodiscard]] unsigned device_of(TenantId tenant) const { return tenant % options_.devices; }
  [[nodiscard]] TenantId add_tenant(unsigned device);
  // For one that nothing has used since its reset, and that a neighbour's fault may have reached.
  void forget_fault(TenantId id);
  // After a reset.
  void remove_tenant(TenantId id);
  [[nodiscard]] std::vector<TenantId> tenants_on(unsigned device);

  [[nodiscard]] StreamRef create_stream(TenantId tenant, Stream::Kind kind, int priority = 0);
  [[nodiscard]] int nearest_priority(int priority) const;
  // Later work in `stream` waits for the work now in `other`.
  void order_after(const StreamRef& stream, const StreamRef& other);

  // Modules last as long as the context. Nothing is read until a kernel or variable is used.
  Module& load(binary::Image image);
  Module& load_ptx(std::string text);
  // For PTX of gridlock's own, which is loaded once.
  Module& own_module(const std::string& text);

  // Waits, shows what kernels have printed, and throws Faulted if one of the tenant's has faulted.
  void wait(engine::Lock& lock, TenantId tenant, BlockedCall blocked);
  void synchronize(TenantId tenant, BlockedCall::Reason reason = BlockedCall::Reason::kDevice);
  void synchronize(const StreamRef& stream);
  // A wait that the program has not asked for, and can conclude nothing from.
  void wait_for_kernels(TenantId tenant, BlockedCall::Reason reason);
  // Whether the work has ended. If so, it acts as a wait for it.
  [[nodiscard]] bool query(const StreamRef& stream);
  [[nodiscard]] bool query(engine::Lock& lock, TenantId tenant, Marks marks);
  // A wait that is never a hang: it also ends when every block on the devices waits.
  void work_while_possible(engine::Lock& lock, const std::function<bool()>& done);

  // As cudaDeviceReset: frees the tenant's memory, restores its variables and limits, and clears its fault.
  void reset(TenantId tenant);
  // For the end of the process: gives unfinished work a moment, shows its output, and then ends it.
  // False if any was cut short; the devices then stay faulted, so that no wait for that work succeeds.
  [[nodiscard]] bool shut_down();

 private:
  void move_in(TenantId id);
  void restore_state(TenantId tenant);
  void discard_work(engine::Lock& lock, TenantId tenant);

  Options options_;
  report::Sink& sink_;
  cache::CodeCache code_cache_;
  memory::AddressSpace memory_;
  SkippedWork skipped_work_{memory_, sink_};
  std::unique_ptr<engine::Engine> engine_;
  CallbackThread callbacks_;
  Queues queues_;
  HostThreads host_threads_;
  std::unique_ptr<Captures> captures_;
  std::vector<Device> devices_;
  std::vector<std::unique_ptr<Tenant>> tenants_;  // never resized, so that reading it takes no lock
  std::atomic<uint64_t> streams_created_ = 0;
  std::set<std::pair<const void*, std::string>> reported_;  // guarded by the engine's lock
  std::recursive_mutex modules_mutex_;
  std::map<std::string, Module*> own_modules_;
  std::vector<std::unique_ptr<Module>> modules_;
};

}  // namespace gridlock::device
