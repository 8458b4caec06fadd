#include "profile/profiler.h"

#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

#include "device/stream_observer.h"
#include "engine/cluster.h"
#include "engine/memory_unit.h"
#include "profile/measurement.h"

namespace gridlock::profile {
namespace {

// The budgets are in requests and instructions, not in time, so that a profile does not depend on the machine.

// Every request is measured until the process has used this many up, and after that one in kSamplingPeriod.
constexpr int64_t kExactRequests = 1'000'000;
constexpr int64_t kExactRequestsOfASeries = 50'000;
constexpr int64_t kRequestsDrawnAtOnce = 256;
constexpr uint32_t kSamplingPeriod = 32;

// The model may run this many instructions, and one more for each kWorkForEachModelled that kernels run.
constexpr double kFirstCredit = 1'500'000;
constexpr double kWorkForEachModelled = 200;
constexpr double kCreditOfALaunch = 50;
constexpr double kCostOfModelling = 3000;
// One launch gets about what one SM runs, and a small launch more while there is credit.
constexpr double kWorkForEachInBudget = 100;
constexpr double kBudgetInDebt = 50'000;
constexpr double kBudgetInCredit = 400'000;
constexpr double kMostBudget = 1'000'000;
constexpr uint64_t kAlwaysModelled = 2;  // launches of a series: one finds the caches cold

constexpr size_t kMostKeptSamples = 16;

struct Entry {
  Series series;
  uint64_t number;
  std::atomic<int64_t> exact_requests = kExactRequestsOfASeries;
  uint64_t completed_at = 0;  // the launches in its last complete profile
};

// What this CPU thread is running.
struct Current {
  const void* watcher = nullptr;
  uint64_t launch = 0;
  Entry* entry = nullptr;
  Measurement* measurement = nullptr;
  Meter* meter = nullptr;
  Measurement::TracedBlock* traced = nullptr;
  int64_t exact_requests = 0;
  bool samples = false;
  uint32_t random = 1;
};
thread_local Current current;

}  // namespace

class Profiler::Watcher final : public engine::Counter, public device::StreamObserver {
 public:
  Watcher(gpu::Gpu gpu, bool exactly, Publish publish)
      : gpu_(std::move(gpu)), hardware_(gpu_), exactly_(exactly), publish_(std::move(publish)) {}

  abi::Tally* tallies(const engine::Block& block) override {
    Current& here = enter(block);
    return here.traced != nullptr ? here.traced->tallies.data() : here.meter->tallies.data();
  }

  void sample(const engine::Block& /*block*/, uint32_t warp, uint32_t number, LaneMask lanes,
              const PerLane<uint64_t>& addresses) override {
    Current& here = current;
    const Series& series = here.entry->series;
    const Code& code = series.kernel.code;
    const abi::Site& site = code.info.sites[number];
    Tallies& tallies = here.traced != nullptr ? here.traced->tallies : here.meter->tallies;
    Tracer* tracer = tracer_of(here);
    if (site.kind == abi::Site::Kind::kMark) {
      if (tracer != nullptr) tracer->reach(warp, code.segment_of[site.statement]);
      return tallies.skip(number, tracer != nullptr ? 0 : Tallies::kNever);
    }
    const uint32_t weight = tallies.weight(number);
    tallies.skip(number, tracer != nullptr || may_measure_exactly(here) ? 0 : requests_to_skip(here));
    const AccessRole& role = code.roles[number];
    const Access access{addresses, (lanes & role.lanes) == 0 ? lanes : lanes & role.lanes, role.bytes};
    const abi::Space space = engine::space_of(site.access.space, addresses[first_lane(lanes)]);
    here.meter->measure(code, series.hardware, number, space, access, weight);
    if (tracer != nullptr) tracer->access(warp, number, space, access);
    pass_touches_on(here);
  }

  void touching(const engine::Block& block, uint32_t warp, const engine::Accesses& accesses) override {
    if (accesses.access.space != abi::Space::kGlobal ||
        block.grid().info().sites[accesses.site].kind != abi::Site::Kind::kService)
      return;
    Current& here = current;
    const uint32_t written = accesses.writes ? accesses.bytes : 0;
    here.meter->touches.add(accesses.address(first_lane(accesses.lanes)), accesses.bytes - written, written);
    here.meter->stored_by_services += written;
    if (Tracer* tracer = tracer_of(here)) tracer->access_by_service(warp, accesses);
    pass_touches_on(here);
  }

  void calling(const engine::Block& /*block*/, uint32_t warp, uint32_t site, LaneMask lanes,
               const PerLane<uint64_t>* operands) override {
    if (Tracer* tracer = tracer_of(current)) tracer->call(warp, site, lanes, operands);
  }

  void barrier_reached(const engine::Block& block, uint32_t warp, uint32_t id) override {
    if (Tracer* tracer = tracer_of(block)) tracer->reach_barrier(warp, id);
  }

  void barrier_released(const engine::Block& block, uint32_t id, uint32_t waiting) override {
    if (Tracer* tracer = tracer_of(block)) tracer->release_barrier(id, waiting);
  }

  void cluster_began(const engine::Cluster& cluster) override {
    for (const engine::Block& block : cluster.blocks()) {
      if (auto* traced = enter(block).traced) traced->start_clock = block.latest_clock();
    }
  }

  void cluster_ended(const engine::Cluster& cluster) override {
    for (const engine::Block& block : cluster.blocks()) {
      const Current& here = enter(block);
      if (here.traced != nullptr) here.traced->cycles_passed = block.latest_clock() - here.traced->start_clock;
      here.meter->loop_work.add(block.grid().launch.grid.index_of(block.place()),
                                cluster.effort.work / cluster.blocks().size(), here.traced != nullptr);
    }
  }

  // The search for a hang's cause lets kernels finish that never would.
  void run_ended() override {
    const std::scoped_lock lock(mutex_);
    has_hung_ = true;
  }

  void finished(const device::Operation& operation) override {
    const std::scoped_lock lock(mutex_);
    if (has_hung_) return;
    if (const auto* transfer = std::get_if<device::Transfer>(&operation.work)) {
      for (const std::optional<device::Box>& box : {transfer->from, transfer->to}) {
        if (box)
          l2_of(operation.stream->device).touch_range(box->address, box->width * box->rows(), operation.serial + 1);
      }
    }
    auto ended = running_.extract(operation.serial);
    if (!ended.empty()) add_launch(*ended.mapped().entry, ended.mapped().measurement);
  }

  void publish_all() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, entry] : entries_) {
      if (std::exchange(entry->completed_at, entry->series.launches()) != entry->series.launches())
        publish(*entry, true);
    }
  }

 private:
  struct Running {
    Entry* entry;
    Measurement measurement;
  };

  static Tracer* tracer_of(Current& here) {
    return here.traced == nullptr || here.traced->tracer.is_full() ? nullptr : &here.traced->tracer;
  }
  Tracer* tracer_of(const engine::Block& block) { return tracer_of(enter(block)); }

  Current& enter(const engine::Block& block) {
    Current& here = current;
    const engine::Launch& launch = block.grid().launch;
    if (here.watcher != this || here.launch != launch.issued) {
      const std::scoped_lock lock(mutex_);
      auto running = running_.find(launch.issued);
      if (running == running_.end()) running = running_.emplace(launch.issued, begin(launch)).first;
      auto& [entry, measurement] = running->second;
      here = {this,
              launch.issued,
              entry,
              &measurement,
              &measurement.meter_of_this_thread(),
              nullptr,
              here.exact_requests,
              !entry->series.is_exact(),
              here.random};
    }
    here.traced = here.measurement->traced(launch.grid.index_of(block.place()));
    return here;
  }

  Running begin(const engine::Launch& launch) {
    std::unique_ptr<Entry>& entry = entries_[{launch.program.get(), launch.grid, launch.needs}];
    if (!entry) {
      const Hardware hardware = launch.partition ? Hardware(*launch.partition) : hardware_;
      Kernel& kernel = kernels_.try_emplace(launch.program.get(), launch, hardware).first->second;
      entry = std::make_unique<Entry>(Series(launch.partition ? *launch.partition : gpu_, hardware, kernel, launch),
                                      entries_.size());
    }
    const bool is_modelled = entry->series.launches() < kAlwaysModelled || credit_ > 0;
    return {entry.get(),
            Measurement(entry->series, l2_of(launch.device), launch.issued + 1, is_modelled ? kMostBudget : 0)};
  }

  L2Contents& l2_of(unsigned device) { return l2_.try_emplace(device, hardware_.l2_bytes).first->second; }
  [[nodiscard]] double budget_for(double work) const {
    return std::clamp(work / kWorkForEachInBudget, credit_ > 0 ? kBudgetInCredit : kBudgetInDebt, kMostBudget);
  }

  bool may_measure_exactly(Current& here) {
    if (exactly_) return true;
    if (!here.samples && here.exact_requests == 0) {
      const auto draw = [](std::atomic<int64_t>& from) { return from.fetch_sub(kRequestsDrawnAtOnce) > 0; };
      here.samples = !draw(here.entry->exact_requests) && !draw(exact_requests_);
      if (!here.samples) here.exact_requests = kRequestsDrawnAtOnce;
    }
    if (!here.samples) --here.exact_requests;
    return !here.samples;
  }

  // Uneven, so that it cannot fall into step with a loop.
  static int64_t requests_to_skip(Current& here) {
    here.random = here.random * 1664525 + 1013904223;
    return kSamplingPeriod / 2 - 1 + (here.random >> 16) % (kSamplingPeriod + 1);
  }

  void pass_touches_on(Current& here) {
    if (!here.meter->touches.is_worth_taking()) return;
    const std::scoped_lock lock(mutex_);
    here.measurement->pass_touches_on(*here.meter);
  }

  void add_launch(Entry& entry, Measurement& measurement) {
    Series& series = entry.series;
    Measurement::Result result = measurement.finish();
    const bool had_sample = series.has_sample();
    const double modelled =
        series.add_launch(result.sites, result.totals, std::move(result.sample), budget_for(result.totals.work));
    credit_ += result.totals.work / kWorkForEachModelled + kCreditOfALaunch -
               (modelled == 0 ? 0 : modelled + kCostOfModelling);
    if (!had_sample && series.has_sample()) keep_sample(series);
    if (std::has_single_bit(series.launches()) && std::countr_zero(series.launches()) % 3 == 0) publish(entry, false);
  }

  // Traces are large, so only the series that take the most time keep one.
  void keep_sample(Series& series) {
    with_samples_.push_back(&series);
    if (with_samples_.size() <= kMostKeptSamples) return;
    const auto shortest = std::ranges::min_element(with_samples_, {}, &Series::microseconds);
    (*shortest)->forget_sample();
    with_samples_.erase(shortest);
  }

  void publish(const Entry& entry, bool is_complete) const {
    publish_(entry.number, entry.series.record, entry.series.profile(is_complete));
  }

  const gpu::Gpu gpu_;
  const Hardware hardware_;
  const bool exactly_;
  const Publish publish_;
  std::atomic<int64_t> exact_requests_ = kExactRequests;

  std::mutex mutex_;
  bool has_hung_ = false;
  double credit_ = kFirstCredit;
  std::map<unsigned, L2Contents> l2_;  // by device
  std::map<const engine::Program*, Kernel> kernels_;
  std::map<std::tuple<const engine::Program*, Dim3, gpu::BlockNeeds>, std::unique_ptr<Entry>> entries_;
  std::vector<Series*> with_samples_;
  std::map<uint64_t, Running> running_;  // by the launch's serial
};

Profiler::Profiler(device::Context& context, bool exactly, Publish publish)
    : watcher_(std::make_unique<Watcher>(context.gpu(), exactly, std::move(publish))) {
  const engine::Lock lock = context.lock();
  context.engine().add_counter(*watcher_);
  context.queues().add_observer(*watcher_);
}

Profiler::~Profiler() = default;

void Profiler::publish_all() { watcher_->publish_all(); }

}  // namespace gridlock::profile
