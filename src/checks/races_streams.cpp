// Launches, copies and the host's waits.
#include "checks/races.h"

namespace gridlock::checks {

// One side of a copy, or a memset.
class Races::Transfer final : ConflictHandler {
 public:
  Transfer(Races& races, Task& task) : races_(races), task_(task) {}

  void reach(const device::Box& box, bool writes) {
    const Stamp stamp = races_.global_.add({.task = task_.number, .writes = writes});
    const Visit visit{races_.timeline_, task_, nullptr, races_.global_, stamp, *this};
    for (uint64_t row = 0; row < box.rows(); ++row) compare_stretch(visit, box.row(row), box.width, 0);
  }

  // The host may poll a running kernel's flag by copying it.
  void acquire_flags(const device::Box& box) {
    const Flags::Party host{{~uint64_t{0}, ~uint64_t{0}, task_.device, 0}, 0, abi::Scope::kSystem};
    for (uint64_t row = 0; row < box.rows() && !races_.flags_.empty(); ++row) {
      for (const Clock& clock : races_.flags_.read(box.row(row), box.width, host)) races_.timeline_.learn(task_, clock);
    }
  }

 private:
  void handle(const Conflict& conflict) override {
    if (!conflict.earlier.strong)
      races_.log_.add(conflict, false, [&] { return races_.memory_.describe(conflict.address); });
  }

  Races& races_;
  Task& task_;
};

void Races::report() {
  const std::scoped_lock lock(mutex_);
  log_.report();
}

void Races::run_ended() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
}

void Races::issued(const device::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  timeline_.issue(operation);
}

void Races::starting(const device::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  Task* task = ended_ ? nullptr : timeline_.start(operation);
  if (task == nullptr) return;
  if (task->follows_all) global_.mark_task();
  const auto* copy = std::get_if<device::Transfer>(&operation.work);
  // Nothing can be issued beside a copy that the host waits for.
  if (copy == nullptr || (copy->host_waits && task->follows_all && timeline_.is_last_issued(*task))) return;
  Transfer transfer(*this, *task);
  if (copy->from) transfer.acquire_flags(*copy->from);
  if (copy->from) transfer.reach(*copy->from, false);
  if (copy->to) transfer.reach(*copy->to, true);
  if (!copy->find_targets) return;
  for (const device::Box& target : copy->find_targets()) transfer.reach(target, true);
}

void Races::finished(const device::Operation& operation) {
  const std::scoped_lock lock(mutex_);
  const Task* task = timeline_.running(operation.serial);
  // A fault leaves clusters unfinished.
  std::erase_if(clusters_, [&](const auto& cluster) { return &cluster.second->blocks[0].task() == task; });
  latest_ = {};
  timeline_.finish(operation);
  if (task != nullptr) log_.report();
}

void Races::host_passed(const device::Mark& mark) {
  const std::scoped_lock lock(mutex_);
  if (mark.stream != nullptr) timeline_.host_passed(mark.stream->id, mark.count);
  settle();
}

void Races::host_synchronised(const device::Stream& stream) {
  const std::scoped_lock lock(mutex_);
  timeline_.host_synchronised(stream);
  settle();
}

void Races::host_synchronised(device::TenantId tenant) {
  const std::scoped_lock lock(mutex_);
  timeline_.host_synchronised(tenant);
  settle();
}

void Races::settle() {
  if (!timeline_.settle()) return;
  global_.clear();
  flags_ = {};
}

}  // namespace gridlock::checks
