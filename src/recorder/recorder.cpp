#include "recorder/recorder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "binary/symbols.h"
#include "device/stream_observer.h"
#include "engine/dispatcher.h"
#include "hang/witness.h"
#include "timeline/log.h"

namespace gridlock::recorder {
namespace {

using timeline::Stood;
using timeline::Work;

// Each becomes a bar in the memory of the command.
constexpr uint64_t kMostBlocks = 5'000'000;

// The names sort in the order in which processes first called CUDA.
std::string log_name() {
  return fmt::format("{:020}-{}", std::chrono::steady_clock::now().time_since_epoch().count(), getpid());
}

timeline::Stream describe(const device::Stream& stream) {
  using Kind = timeline::Stream::Kind;
  static_assert(static_cast<Kind>(device::Stream::Kind::kOfKernel) == Kind::kOfKernel);
  return {stream.id, stream.device, stream.tenant, static_cast<Kind>(stream.kind)};
}

timeline::Mark describe(const device::Mark& mark) {
  return mark.stream ? timeline::Mark{mark.stream->id, mark.count} : timeline::Mark{};
}

Stood::Needs needs_of(const hang::Crowd& crowd) {
  using Needs = hang::Crowd::Needs;
  if (crowd.needs == Needs::kNothing) return Stood::Needs::kNothing;
  if (crowd.needs != Needs::kGlobalMemory && crowd.needs != Needs::kGridBarrier) return Stood::Needs::kOwnBlock;
  return crowd.host_visible ? Stood::Needs::kHostMemory : Stood::Needs::kDeviceMemory;
}

Stood::Crowd describe(const hang::Crowd& crowd) {
  std::set<const engine::Block*> blocks;
  std::set<gpu::SmId> sms;
  for (const hang::Wait* wait : crowd.waits) {
    blocks.insert(wait->block);
    sms.insert(wait->block->sm());
  }
  return {crowd.waits[0]->block->grid().launch.issued,
          needs_of(crowd),
          {sms.begin(), sms.end()},
          blocks.size(),
          crowd.label};
}

// Everything here happens under the engine's lock.
class Recorder final : public device::StreamObserver, public engine::PlacementObserver, public hang::Witness {
 public:
  Recorder(device::Context& context, const std::filesystem::path& file) : context_(context), log_(file) {
    log(timeline::Process{program_invocation_short_name, getpid()});
  }

  void issued(const device::Operation& operation) override {
    if (!is_recording_) return;
    timeline::Issued event{.serial = operation.serial, .caller = caller(), .stream = describe(*operation.stream)};
    if (const auto* launch = std::get_if<engine::Launch>(&operation.work)) {
      event.work = Work::kKernel;
      event.shape = number_of(*launch);
    } else if (const auto* transfer = std::get_if<device::Transfer>(&operation.work)) {
      event.work = Work::kTransfer;
      event.bytes = transfer->writes.bytes;
    } else if (std::holds_alternative<device::Callback>(operation.work)) {
      event.work = Work::kCallback;
    }
    for (const device::Dependency& on : operation.after) event.after.push_back(describe(on.mark));
    log(std::move(event));
  }

  void transferred_at_once(const device::Stream& stream, uint64_t bytes, bool host_waits) override {
    log(timeline::Issued{.work = Work::kTransfer, .caller = caller(), .stream = describe(stream), .bytes = bytes});
    if (host_waits) host_synchronised(stream);
  }

  void finished(const device::Operation& operation) override { log(timeline::Finished{operation.serial}); }
  void kernels_fenced(unsigned tenant) override { log(timeline::Fenced{tenant}); }
  void host_passed(const device::Mark& mark) override { log(timeline::Waited{caller(), describe(mark)}); }
  void host_synchronised(const device::Stream& stream) override {
    log(timeline::Waited{.caller = caller(), .stream = describe(stream)});
  }
  void host_synchronised(unsigned tenant) override { log(timeline::Waited{.caller = caller(), .tenant = tenant}); }
  void resetting(unsigned tenant) override { host_synchronised(tenant); }

  void arrived(const engine::Grid& grid) override {
    log(timeline::Arrived{grid.launch.issued});
    if (grid.cluster_size().volume() != grid.cluster_size().x) reordered(grid);
  }

  void reordered(const engine::Grid& grid) override {
    timeline::Ordered event{grid.launch.issued};
    for (uint64_t number = 0; is_recording_ && number < std::min(grid.blocks(), kMostBlocks); ++number)
      event.blocks.push_back(grid.launch.grid.index_of(grid.place_of(number)));
    log(std::move(event));
  }

  void placed(const engine::Grid& grid, std::span<const gpu::SmId> sms) override {
    blocks_ += sms.size();
    if (blocks_ > kMostBlocks) log_.cut_short();
    log(timeline::Placed{grid.launch.issued, {sms.begin(), sms.end()}});
  }

  void ended(const engine::Grid& grid, std::span<const engine::Effort> clusters) override {
    const auto blocks = static_cast<uint32_t>(grid.cluster_size().volume());
    std::optional<timeline::Ended> alike;
    for (const engine::Effort& effort : clusters) {
      const timeline::Ended next{grid.launch.issued, effort.first, blocks, effort.work / blocks,
                                 effort.clock - effort.began};
      if (alike && alike->first + alike->blocks == next.first && alike->work == next.work &&
          alike->ticks == next.ticks) {
        alike->blocks += blocks;
      } else if (const auto earlier = std::exchange(alike, next)) {
        log(*earlier);
      }
    }
    if (alike) log(*alike);
  }

  void standing(std::span<const hang::Crowd> crowds, bool proved) override {
    Stood event;
    for (const hang::Crowd& crowd : crowds) event.crowds.push_back(describe(crowd));
    for (const device::BlockedCall* blocked : context_.host_threads().blocked()) {
      Stood::BlockedCall& call =
          event.calls.emplace_back(Stood::BlockedCall{{blocked->thread, number_of(blocked->call)}});
      for (const device::Mark& mark : blocked->waits_for) call.waits_for.push_back(describe(mark));
    }
    log(std::move(event));
    if (proved) stop();
  }

  void hung(const hang::Verdict& verdict) override {
    log_.append(
        timeline::Hung{verdict.finding.cause, verdict.finding.kernel, verdict.awaited.value_or(timeline::kNoSerial)});
  }

 private:
  void log(const timeline::Event& event) { is_recording_ = is_recording_ && log_.append(event); }

  void stop() {
    is_recording_ = false;
    context_.engine().dispatcher().set_observer(nullptr);
  }

  timeline::Caller caller() {
    thread_local const pid_t thread = gettid();
    return {thread, number_of(device::current_call())};
  }

  uint32_t number_of(const device::HostCall& call) {
    if (!is_recording_) return 0;
    const auto [entry, is_new] = calls_.try_emplace({call.name, call.site}, calls_.size());
    if (is_new) {
      const binary::HostPlace place = binary::host_place(call.site);
      log(timeline::Call{call.name, place.text(), place.where});
    }
    return entry->second;
  }

  uint32_t number_of(const engine::Launch& launch) {
    const auto cluster_blocks = static_cast<uint32_t>(launch.cluster ? launch.cluster->volume() : 0);
    const auto [entry, is_new] = shapes_.try_emplace({launch.program, launch.grid, launch.needs, cluster_blocks,
                                                      launch.priority, launch.cooperative, launch.partition},
                                                     shapes_.size());
    if (is_new) {
      const engine::Program::Origin& origin = launch.program->origin();
      const bool order_matters = context_.options().policy || launch.program->polls() || launch.runtime ||
                                 launch.partition || reads_sm_number(*origin.source);
      log(timeline::Shape{origin.name, launch.grid, origin.block_size, launch.needs, cluster_blocks, launch.priority,
                          launch.cooperative, order_matters});
    }
    return entry->second;
  }

  bool reads_sm_number(const cache::Source& source) {
    const auto [entry, is_new] = read_sm_number_.try_emplace(&source);
    const auto reads = [](const auto& ptx) { return ptx->find("%smid") != std::string::npos; };
    if (is_new) entry->second = std::ranges::any_of(source.modules(), reads);
    return entry->second;
  }

  device::Context& context_;
  timeline::LogWriter log_;
  bool is_recording_ = true;
  uint64_t blocks_ = 0;
  std::map<std::pair<const char*, const void*>, uint32_t> calls_;
  std::map<std::tuple<std::shared_ptr<engine::Program>, Dim3, gpu::BlockNeeds, uint32_t, int, bool, engine::Partition>,
           uint32_t>
      shapes_;
  std::map<const cache::Source*, bool> read_sm_number_;
};

}  // namespace

void start(device::Context& context, hang::Watchdog& watchdog, const std::filesystem::path& folder) {
  if (folder.empty()) return;
  static Recorder& recorder = *new Recorder(context, folder / log_name());
  const engine::Lock lock = context.lock();
  context.queues().add_observer(recorder);
  context.engine().dispatcher().set_observer(&recorder);
  watchdog.set_witness(recorder);
}

}  // namespace gridlock::recorder
