#include "timeline/replay.h"

#include <algorithm>

#include "timeline/devices.h"

namespace gridlock::timeline {
namespace {

// What never ends is drawn for this long, or for half as long as the run before it.
constexpr Nanoseconds kShortestTail = 10'000;
constexpr unsigned kMostHeldInARow = 4;

// Plays the host's part: its calls follow each other with no time between them.
class Host {
 public:
  Host(const History& history, const gpu::Gpu& gpu, Rows& rows, Chart& chart)
      : history_(history), rows_(rows), chart_(chart), devices_(history, gpu, rows, chart) {}

  void operator()(const Issued& issued) {
    // A graph's nodes come from one call, and a kernel's own launches from none.
    if (issued.stream.kind != Stream::Kind::kGraphBranch && issued.stream.kind != Stream::Kind::kOfKernel)
      call(issued.caller, devices_.now(), issued.work == Work::kMarker ? kOtherCall : kLaunchCall);
    issued_at_.push_back(devices_.now());
    devices_.issue(issued_at_.size() - 1);
  }

  // The log says when a wait ended. It began with the thread's last call, or after it.
  void operator()(const Waited& waited) {
    const size_t bar = call_that_waits(waited.caller);
    devices_.advance_until_finished(history_.waits[waits_++]);
    wait_until_now(chart_.bars[bar]);
  }

  void operator()(const Arrived& event) { devices_.follow(event); }
  void operator()(const Placed& event) { devices_.follow(event); }
  void operator()(const Ended& event) { devices_.follow(event); }
  void operator()(const Finished& event) { devices_.follow(event); }
  void operator()(const auto& /*event*/) {}

  void end() {
    devices_.advance_until_idle();
    if (!std::ranges::all_of(history_.operations, &Operation::finished))
      devices_.advance_to(devices_.now() + std::max(kShortestTail, devices_.now() / 2));
    for (const Stood::BlockedCall& blocked : history_.stood.calls) {
      Bar& bar = chart_.bars[call_that_waits(blocked.caller)];
      wait_until_now(bar);
      bar.state = Bar::State::kUnfinished;
    }
    devices_.close();
    draw_held_work();
    chart_.end = devices_.now();
  }

 private:
  size_t call(Caller caller, Nanoseconds start, Nanoseconds duration) {
    last_calls_[caller.thread] = chart_.bars.size();
    chart_.bars.push_back(
        {.start = start, .end = start + duration, .subject = caller.call, .row = rows_.of_thread(caller.thread)});
    devices_.advance_to(start + duration);
    return last_calls_[caller.thread];
  }

  size_t call_that_waits(Caller caller) {
    const auto last = last_calls_.find(caller.thread);
    if (last == last_calls_.end()) return call(caller, devices_.now(), kOtherCall);
    const Bar& bar = chart_.bars[last->second];
    return bar.subject == caller.call ? last->second : call(caller, bar.end, kOtherCall);
  }

  void wait_until_now(Bar& call) const { call.waiting += devices_.now() - std::exchange(call.end, devices_.now()); }

  void draw_held_work() {
    std::map<uint32_t, unsigned> drawn;
    for (OperationId id = 0; id < history_.operations.size(); ++id) {
      const Operation& operation = history_.operations[id];
      const Issued& issued = operation.issued;
      if (operation.finished || operation.arrived || issued.work == Work::kMarker) continue;
      const uint32_t row = rows_.of_stream(issued.stream);
      if (++drawn[row] > kMostHeldInARow) continue;
      const bool is_kernel = issued.work == Work::kKernel;
      chart_.bars.push_back({.start = issued_at_[id],
                             .end = devices_.now(),
                             .value = issued.bytes,
                             .subject = is_kernel ? issued.shape : issued.caller.call,
                             .launch = operation.launch,
                             .row = row,
                             .kind = is_kernel ? Bar::Kind::kLaunch : Bar::Kind::kWork,
                             .state = Bar::State::kHeld});
    }
  }

  const History& history_;
  Rows& rows_;
  Chart& chart_;
  Devices devices_;
  std::vector<Nanoseconds> issued_at_;
  size_t waits_ = 0;
  std::map<int, size_t> last_calls_;  // each thread's bar
};

}  // namespace

void replay(const Log& log, const History& history, const gpu::Gpu& gpu, Rows& rows, Chart& chart) {
  Host host(history, gpu, rows, chart);
  log.for_each([&](Event& event) { std::visit(host, std::as_const(event)); });
  host.end();
}

}  // namespace gridlock::timeline
