#include "timeline/history.h"

#include <algorithm>
#include <map>

namespace gridlock::timeline {
namespace {

using Ids = std::vector<OperationId>;
using Kind = Stream::Kind;

// The log names only the dependencies that were unmet on the CPU. This restores the rest from CUDA's rules.
class Reader {
 public:
  explicit Reader(History& history) : history_(history) {}

  void operator()(Process& process) { history_.process = std::move(process); }
  void operator()(Shape& shape) { history_.shapes.push_back(std::move(shape)); }
  void operator()(Call& call) { history_.calls.push_back(std::move(call)); }
  void operator()(Hung& hung) { history_.hung = std::move(hung); }
  void operator()(Ordered& ordered) { operation(ordered.serial).order = std::move(ordered.blocks); }
  void operator()(const Placed& placed) { operation(placed.serial).placed += placed.sms.size(); }
  void operator()(const Ended& ended) { operation(ended.serial).ended.push_back(ended); }

  void operator()(Issued& issued) {
    const auto id = static_cast<OperationId>(history_.operations.size());
    const Stream stream = issued.stream;
    Tenant& tenant = tenants_[stream.tenant];
    Ids after = work_before(stream);
    add_marks(after, std::exchange(issued.after, {}));
    const bool is_kernel = issued.work == Work::kKernel;
    if (is_kernel && stream.kind != Kind::kOfKernel)
      after.insert(after.end(), tenant.fence.begin(), tenant.fence.end());

    if (issued.serial != kNoSerial) {
      history_.by_serial.push_back(id);
      queued_[stream.id].push_back(id);
    }
    last_[stream.id] = tenant.last_unawaited[stream.id] = id;
    if (is_kernel) tenant.last_kernels[stream.id] = id;
    if (stream.kind == Kind::kBlocking) tenant.last_blocking[stream.id] = id;
    if (stream.kind == Kind::kLegacy) {
      tenant.last_legacy = id;
      tenant.last_blocking.clear();
    }
    const bool was_done_at_once = issued.serial == kNoSerial;
    history_.operations.push_back({.issued = std::move(issued),
                                   .after = std::move(after),
                                   .launch = is_kernel ? ++launches_ : 0,
                                   .finished = was_done_at_once});
  }

  void operator()(const Fenced& fenced) {
    Tenant& tenant = tenants_[fenced.tenant];
    if (tenant.last_kernels.empty()) return;
    tenant.fence.clear();
    add_values(tenant.fence, std::exchange(tenant.last_kernels, {}));
  }

  void operator()(const Waited& waited) {
    Ids& ids = history_.waits.emplace_back(waited.stream ? work_before(*waited.stream) : Ids{});
    if (waited.mark) add_marks(ids, {*waited.mark});
    if (!waited.tenant) return;
    add_values(ids, tenants_[*waited.tenant].last_unawaited);
    tenants_[*waited.tenant] = {};
  }

  void operator()(const Arrived& arrived) {
    operation(arrived.serial).arrived = true;
    together_.push_back(arrived.serial);
    ++running_;
  }

  void operator()(const Finished& finished) {
    history_.stood = {};
    Operation& done = operation(finished.serial);
    done.finished = true;
    if (done.arrived && --running_ == 0) settle();
  }

  void operator()(Stood& stood) {
    history_.blocking.clear();
    for (const Stood::BlockedCall& call : stood.calls) add_marks(history_.blocking.emplace_back(), call.waits_for);
    history_.stood = std::move(stood);
  }

  // Kernels that shared the engine are all drawn as they ran if one of them must be.
  void settle() {
    const bool as_run =
        std::ranges::any_of(together_, [&](Serial serial) { return must_be_as_run(operation(serial)); });
    for (const Serial serial : std::exchange(together_, {})) {
      operation(serial).as_run = as_run;
      std::ranges::sort(operation(serial).ended, {}, &Ended::first);
    }
  }

 private:
  using ByStream = std::map<uint64_t, OperationId>;

  struct Tenant {
    ByStream last_unawaited;
    ByStream last_blocking;  // since the legacy stream's last operation
    ByStream last_kernels;   // since the last fence
    std::optional<OperationId> last_legacy;
    Ids fence;
  };

  Operation& operation(Serial serial) { return history_.operations[history_.by_serial[serial]]; }

  static void add_values(Ids& ids, const ByStream& by_stream) {
    for (const auto& [stream, id] : by_stream) ids.push_back(id);
  }

  void add_marks(Ids& ids, const std::vector<Mark>& marks) {
    for (const Mark& mark : marks) {
      if (mark.count > 0) ids.push_back(queued_[mark.stream][mark.count - 1]);
    }
  }

  Ids work_before(const Stream& stream) {
    const Tenant& tenant = tenants_[stream.tenant];
    Ids ids;
    if (const auto last = last_.find(stream.id); last != last_.end()) ids.push_back(last->second);
    if (stream.kind == Kind::kLegacy) add_values(ids, tenant.last_blocking);
    if (stream.kind == Kind::kBlocking && tenant.last_legacy) ids.push_back(*tenant.last_legacy);
    return ids;
  }

  [[nodiscard]] bool must_be_as_run(const Operation& kernel) const {
    const Shape& shape = history_.shape_of(kernel);
    uint64_t ended = 0;
    for (const Ended& alike : kernel.ended) ended += alike.blocks;
    return shape.order_matters || kernel.issued.stream.kind == Kind::kOfKernel || !kernel.finished ||
           ended < shape.grid.volume();
  }

  History& history_;
  std::map<uint32_t, Tenant> tenants_;
  std::map<uint64_t, Ids> queued_;  // by stream
  ByStream last_;
  uint32_t launches_ = 0;
  std::vector<Serial> together_;  // the kernels since the engine was last idle
  size_t running_ = 0;
};

}  // namespace

History::History(const Log& log) {
  Reader reader(*this);
  log.for_each([&](Event& event) { std::visit(reader, event); });
  reader.settle();
}

}  // namespace gridlock::timeline
