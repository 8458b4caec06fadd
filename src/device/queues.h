#pragma once

#include <optional>
#include <vector>

#include "device/callback_thread.h"
#include "device/options.h"
#include "device/stream.h"
#include "engine/engine.h"

namespace gridlock::device {

class StreamObserver;

// An operation that has been issued but not started.
struct QueuedOperation {
  enum class Kind : uint8_t { kKernel, kTransfer, kCallback };

  uint64_t serial = 0;
  Kind kind = Kind::kKernel;
  const engine::Launch* launch = nullptr;  // of a kernel; valid until the lock is released or it starts
  Range writes;                            // of a transfer
  const Stream* stream = nullptr;
  HostCall call;
  bool repeats_running_kernel = false;  // the same kernel is running in the same stream
  Hold hold = Hold::kStreamOrder;
  const Stream* held_by = nullptr;  // the stream whose work it waits for; null for Hold::kConnections
};

// Orders the work of all streams, and hands each operation on when nothing is left before it.
// Everything here needs the engine's lock.
class Queues {
 public:
  Queues(engine::Engine& engine, CallbackThread& callbacks, const Options& options);

  Mark enqueue(const StreamRef& stream, Work work, std::vector<Dependency> after = {});
  // Kernels issued from now on wait for the kernels issued so far.
  void fence_kernels(TenantId tenant, Hold why);

  // All work issued from now on waits for the mark: the tenant's or, if there is a partition, only that one's.
  struct Gate {
    engine::Partition partition;
    Mark mark;
  };
  void add_gate(TenantId tenant, Gate gate) { state_of(tenant).gates.push_back(std::move(gate)); }

  // What the next operation in `stream` would wait for. Empty if it could start at once.
  [[nodiscard]] Marks work_before(const StreamRef& stream) const;
  [[nodiscard]] Marks work_on(TenantId tenant) const;
  [[nodiscard]] Marks kernels_on(TenantId tenant) const;
  [[nodiscard]] bool idle() const { return busy_.empty(); }
  // Whether the engine has an unfinished kernel or copy of the tenant's.
  [[nodiscard]] bool in_engine(TenantId tenant) const;

  [[nodiscard]] std::optional<abi::Fault> fault(TenantId tenant) const {
    return tenant < tenants_.size() ? tenants_[tenant].fault : std::nullopt;
  }
  // Ends the tenant's kernels, and drops its work until `clear_fault`.
  void fail(TenantId tenant, abi::Fault fault);
  void clear_fault(TenantId tenant) { state_of(tenant).fault.reset(); }

  void add_observer(StreamObserver& observer) { observers_.push_back(&observer); }
  [[nodiscard]] const std::vector<StreamObserver*>& observers() const { return observers_; }

  // In order of issue.
  [[nodiscard]] std::vector<QueuedOperation> queued() const;
  // Starts a queued operation whatever holds it: for the diagnosis of a hang that has been proved.
  void start_now(uint64_t serial);

 private:
  struct TenantState {
    std::optional<abi::Fault> fault;
    std::vector<Dependency> fence;
    std::vector<Gate> gates;
  };

  TenantState& state_of(TenantId tenant);
  void add_gates(const Stream& stream, std::vector<Dependency>& after);
  void fail_device(unsigned device, abi::Fault fault);
  void advance();
  [[nodiscard]] QueuedOperation describe(const Operation& operation) const;
  [[nodiscard]] bool waits_for_gpu(const Operation& head) const;
  [[nodiscard]] const Stream* other_tenant_on_gpu(const Stream& stream) const;
  [[nodiscard]] Operation* oldest_ready() const;
  [[nodiscard]] uint64_t connections_full_after(TenantId tenant) const;
  void start(Operation& operation);
  void finish(Operation& operation);
  void retire(Operation& operation);

  engine::Engine& engine_;
  CallbackThread& callbacks_;
  std::vector<StreamObserver*> observers_;
  unsigned devices_;
  unsigned connections_;
  bool preempts_;
  std::vector<TenantState> tenants_;
  std::vector<StreamRef> busy_;  // those with unfinished work
  uint64_t next_serial_ = 0;
  bool advancing_ = false;
};

}  // namespace gridlock::device
