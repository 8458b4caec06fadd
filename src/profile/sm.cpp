#include "profile/sm.h"

#include <cmath>
#include <deque>
#include <limits>
#include <queue>
#include <utility>

namespace gridlock::profile {
namespace {

// A warp keeps its turn while it is at most this many cycles ahead of the others.
constexpr double kLeadInArithmetic = 48;
constexpr double kLeadInMemory = 8;
constexpr double kLaunchCyclesOfAWarp = 5.5;
constexpr double kUntakenBranch = 4;
constexpr double kNotYet = std::numeric_limits<double>::infinity();

struct Scheduler {
  Queue issue;
  std::array<Queue, kPipes> pipes;
};

struct Warp {
  const WarpTrace* trace = nullptr;
  uint32_t place = 0;
  Scheduler* scheduler = nullptr;
  std::vector<double> ready;  // by slot
  std::array<double, kPipes> pipe_free{};
  size_t leg = 0;
  size_t end_leg = 0;
  size_t next = 0;  // instruction of the leg
  double time = 0;
  double open_group = 0;      // when the copies and products since the last commit are complete
  std::deque<double> groups;  // committed
  const Request* awaits = nullptr;
  uint32_t statement = 0;  // at which it is held
};

struct Channel {
  std::vector<double> times;  // of each signal, and of all before it once `complete` has passed it
  uint32_t complete = 0;
};

// Where one block after another runs.
struct Place {
  const BlockTrace* block = nullptr;
  double start = 0;
  double work = 0;
  double end = 0;
  uint32_t live = 0;
  std::vector<uint32_t> at_barrier;
  double barrier_time = 0;
  std::vector<Channel> channels;
  std::vector<uint32_t> at_channels;
};

class Sm {
 public:
  Sm(const Code& code, const Hardware& hardware, const SmTask& task)
      : hardware_(hardware),
        task_(task),
        memory_(hardware, task.memory),
        block_warps_(task.blocks[0].warps.size()),
        schedulers_(hardware.schedulers),
        places_(std::min<size_t>(task.resident, task.blocks.size())),
        warps_(places_.size() * block_warps_) {
    result_.warp_cycles.resize(code.operations.size());
    for (uint32_t number = 0; number < warps_.size(); ++number) {
      warps_[number].place = number / block_warps_;
      warps_[number].scheduler = &schedulers_[number % schedulers_.size()];
      warps_[number].ready.resize(task.slots);
    }
  }

  SmResult run() && {
    for (uint32_t place = 0; place < places_.size(); ++place) start_block(place, 0);
    do {
      while (!turns_.empty()) {
        const uint32_t number = turns_.top().second;
        turns_.pop();
        take_turn(number);
      }
    } while (release_stranded_warps());
    result_.cycles = std::max(result_.cycles, memory_.drained());
    sum_up_units();
    return std::move(result_);
  }

 private:
  void start_block(uint32_t number, double earliest) {
    if (next_block_ == task_.blocks.size()) return;
    const BlockTrace& block = task_.blocks[next_block_++];
    const double start = dispatch_.take(
        earliest, std::max(hardware_.dispatch_cycles / task_.memory.share, block_warps_ * kLaunchCyclesOfAWarp));
    Place& place = places_[number] = {.block = &block, .start = start, .live = block_warps_};
    for (const uint32_t count : block.signals) place.channels.push_back({std::vector(count, kNotYet)});
    for (uint32_t index = 0; index < block_warps_; ++index) {
      Warp& warp = warps_[number * block_warps_ + index];
      warp.trace = &block.warps[index];
      warp.leg = warp.next = 0;
      warp.end_leg = std::ceil(warp.trace->legs.size() * task_.fraction);
      warp.groups.clear();
      wake(number * block_warps_ + index, start + index * kLaunchCyclesOfAWarp);
    }
  }

  void wake(uint32_t number, double time) {
    warps_[number].time = time;
    turns_.emplace(time, number);
  }

  void release(uint32_t number, double time) {
    Warp& warp = warps_[number];
    time = std::max(time, warp.time);
    result_.warp_cycles[warp.statement] += time - warp.time;
    wake(number, time);
  }

  void take_turn(uint32_t number) {
    Warp& warp = warps_[number];
    const double now = warp.time;
    for (; warp.leg < warp.end_leg; ++warp.leg, warp.next = 0) {
      const WarpTrace::Leg& leg = warp.trace->legs[warp.leg];
      while (warp.next < leg.stretch->instructions.size()) {
        if (!step(number, leg, now)) return;
      }
      for (const auto [to, from] : leg.stretch->exports) warp.ready[to] = warp.ready[from];
      places_[warp.place].work += leg.work;
    }
    exit(warp);
  }

  // Returns whether the warp's turn goes on.
  bool step(uint32_t number, const WarpTrace::Leg& leg, double now) {
    Warp& warp = warps_[number];
    const Stretch::Instruction& instruction = leg.stretch->instructions[warp.next];
    const Operation& operation = *instruction.operation;
    double& waited = result_.warp_cycles[operation.statement];
    double start = warp.time;
    for (uint32_t source = instruction.first_source; source < instruction.end_source; ++source)
      start = std::max(start, warp.ready[leg.stretch->sources[source]]);
    if (start > now + (operation.has_requests() ? kLeadInMemory : kLeadInArithmetic)) {
      waited += start - warp.time;
      wake(number, start);
      return false;
    }
    ++warp.next;
    const double before = warp.time;
    start = issue(warp, operation, start, now);
    warp.ready[instruction.slot] = start + operation.latency;
    if (operation.action == Action::kRoutine) warp.time = std::max(warp.time, start + operation.latency);
    if (operation.action == Action::kBranch) warp.time += leg.jumps ? hardware_.taken_branch : kUntakenBranch;
    const bool goes_on = !operation.has_requests() || act(number, instruction, leg, start);
    waited += warp.time - before;
    if (!goes_on) settle(places_[warp.place]);
    return goes_on;
  }

  // The queues are charged from the start of the turn, so that a warp that is ahead leaves no gap in them.
  double issue(Warp& warp, const Operation& operation, double start, double now) const {
    const double cycles = operation.issues * hardware_.issue_cycles;
    start = std::max(start, warp.scheduler->issue.take(now, cycles));
    if (operation.busy > 0 && operation.action != Action::kWarpgroupProduct) {
      const auto pipe = static_cast<size_t>(operation.pipe);
      start = std::max({start, warp.pipe_free[pipe], warp.scheduler->pipes[pipe].take(now, operation.busy)});
      warp.pipe_free[pipe] = start + operation.busy;
    }
    warp.time = start + cycles;
    return start;
  }

  // Returns false if the warp now waits for others.
  bool act(uint32_t number, const Stretch::Instruction& instruction, const WarpTrace::Leg& leg, double start) {
    Warp& warp = warps_[number];
    const Operation& operation = *instruction.operation;
    double& ready = warp.ready[instruction.slot];
    warp.statement = operation.statement;
    switch (operation.action) {
      case Action::kShuffle:
        ready = memory_.l1.take(start, hardware_.wavefront_cycles) + operation.latency;
        return true;
      case Action::kWarpgroupProduct:
        multiply_in_warpgroup(warp, operation, start);
        ready = start;
        return true;
      case Action::kCommit:
        warp.groups.push_back(warp.open_group);
        return true;
      case Action::kAwaitGroups:
        if (operation.amount == 0) warp.time = std::max(warp.time, warp.open_group);
        for (; warp.groups.size() > operation.amount; warp.groups.pop_front())
          warp.time = std::max(warp.time, warp.groups.front());
        return true;
      case Action::kFence:
        warp.time += operation.latency;
        return true;
      case Action::kBarrier: {
        Place& place = places_[warp.place];
        barriers_.take(start, hardware_.barrier_cycles);
        place.barrier_time = std::max(place.barrier_time, barriers_.free + operation.latency);
        place.at_barrier.push_back(number);
        return false;
      }
      default:
        return make_requests(number, operation,
                             warp.trace->requests_of(leg.first_step + instruction.part, operation.statement), start,
                             ready);
    }
  }

  void multiply_in_warpgroup(Warp& warp, const Operation& operation, double start) {
    Queue& tensor = warp.scheduler->pipes[static_cast<size_t>(Pipe::kTensor)];
    tensor.take(start, operation.busy);
    memory_.l1.take(start, operation.amount);
    warp.open_group = std::max(warp.open_group, std::max(tensor.free, memory_.l1.free) + operation.latency);
  }

  bool make_requests(uint32_t number, const Operation& operation, std::span<const Request> requests, double start,
                     double& ready) {
    Warp& warp = warps_[number];
    const Request* of_channel = nullptr;
    double done = ready;
    for (const Request& request : requests) {
      if (request.kind == Request::Kind::kChannel) {
        of_channel = &request;
        continue;
      }
      const MemoryPath::Outcome outcome = memory_.serve(request, warp.trace->lines_of(request), operation, start);
      if (!operation.is_bulk) warp.time = std::max(warp.time, outcome.issued);
      done = std::max(done, outcome.done);
    }
    if (operation.is_release) done = warp.time = done + hardware_.fence_latency;
    if (operation.action != Action::kCopy) {
      ready = done;
    } else if (of_channel == nullptr || !operation.is_bulk) {
      done = warp.open_group = std::max(warp.open_group, done);
    }
    if (of_channel == nullptr) return true;
    Place& place = places_[warp.place];
    if (of_channel->signal != Request::kNoSignal) signal(place.channels[of_channel->channel], of_channel->signal, done);
    warp.awaits = of_channel;
    place.at_channels.push_back(number);
    return false;
  }

  static void signal(Channel& channel, uint32_t index, double time) {
    channel.times[index] = time;
    for (; channel.complete < channel.times.size() && channel.times[channel.complete] != kNotYet; ++channel.complete) {
      if (channel.complete > 0)
        channel.times[channel.complete] =
            std::max(channel.times[channel.complete], channel.times[channel.complete - 1]);
    }
  }

  // Releases the warps of a block that need wait no longer.
  void settle(Place& place) {
    if (place.at_barrier.size() == place.live) open_barrier(place);
    std::erase_if(place.at_channels, [&](uint32_t number) {
      const Request& request = *warps_[number].awaits;
      const Channel& channel = place.channels[request.channel];
      if (request.awaited > channel.complete) return false;
      release(number, request.awaited == 0 ? 0 : channel.times[request.awaited - 1]);
      return true;
    });
  }

  void open_barrier(Place& place) {
    for (const uint32_t number : place.at_barrier) release(number, std::max(place.barrier_time, place.end));
    place.at_barrier.clear();
  }

  // A trace that was cut short can lack a signal that another one waits for.
  bool release_stranded_warps() {
    for (Place& place : places_) {
      for (const uint32_t number : std::exchange(place.at_channels, {})) release(number, place.end);
    }
    return !turns_.empty();
  }

  void exit(const Warp& warp) {
    Place& place = places_[warp.place];
    place.end = std::max(place.end, warp.time);
    place.work += kWorkOfAnExit;
    if (--place.live > 0) return settle(place);
    const double scale = place.block->work / place.work;
    const double end = std::max(place.end, place.start + place.block->least_cycles / scale);
    result_.cycles = std::max(result_.cycles, end);
    result_.work += place.work;
    result_.longest_block = std::max(result_.longest_block, (end - place.start) * scale);
    start_block(warp.place, end + hardware_.block_turnaround);
  }

  void sum_up_units() {
    const auto mean = [&](Pipe pipe) {
      double sum = 0;
      for (const Scheduler& scheduler : schedulers_) sum += scheduler.pipes[static_cast<size_t>(pipe)].busy;
      return sum / schedulers_.size();
    };
    UnitCycles& busy = result_.busy;
    for (const Scheduler& scheduler : schedulers_) busy[Unit::kIssue] += scheduler.issue.busy / schedulers_.size();
    busy[Unit::kFloat] = mean(Pipe::kAny);
    busy[Unit::kInteger] = std::max(mean(Pipe::kInteger), mean(Pipe::kMultiply));
    busy[Unit::kDouble] = mean(Pipe::kDouble);
    busy[Unit::kSpecial] = mean(Pipe::kSpecial);
    busy[Unit::kTensor] = mean(Pipe::kTensor);
    busy[Unit::kBarriers] = barriers_.busy;
    busy[Unit::kL1] = memory_.l1.busy;
    busy[Unit::kConstants] = memory_.constants.busy;
    busy[Unit::kPort] = std::max(memory_.port_in.busy, memory_.port_out.busy);
    busy[Unit::kL2] = std::max(memory_.l2_reads.busy, memory_.l2_writes.busy);
    busy[Unit::kDram] = memory_.dram.busy;
    busy[Unit::kDispatch] = dispatch_.busy;
  }

  using Turn = std::pair<double, uint32_t>;

  const Hardware& hardware_;
  const SmTask& task_;
  MemoryPath memory_;
  uint32_t block_warps_;
  std::vector<Scheduler> schedulers_;
  std::vector<Place> places_;
  std::vector<Warp> warps_;
  Queue barriers_;
  Queue dispatch_;
  size_t next_block_ = 0;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  SmResult result_;
};

}  // namespace

SmResult run_on_sm(const Code& code, const Hardware& hardware, const SmTask& task) {
  return Sm(code, hardware, task).run();
}

}  // namespace gridlock::profile
