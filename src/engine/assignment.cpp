#include "engine/assignment.h"

#include <chrono>
#include <utility>

#include "engine/fault.h"

namespace gridlock::engine {
namespace {

using Clock = std::chrono::steady_clock;

// A batch that does this much more work than was expected is cut short, for other threads to share.
constexpr uint64_t kMostWorkInABatch = 1 << 20;

class ObservedTurn {
 public:
  explicit ObservedTurn(const Machine& machine) : machine_(machine) { machine.tell(&Observer::turn_began); }
  ObservedTurn(const ObservedTurn&) = delete;
  ObservedTurn& operator=(const ObservedTurn&) = delete;
  ~ObservedTurn() { machine_.tell(&Observer::turn_ended); }

 private:
  const Machine& machine_;
};

}  // namespace

void Assignment::carry_out(Processor& processor) {
  was_resumed = resumed != nullptr;
  turn = {};
  retired.clear();
  efforts.clear();
  end_time = now;
  nanoseconds_per_block = 0;
  const ObservedTurn observed(processor.machine());
  try {
    processor.prepare(*grid, now);
    if (!resumed) return start_batch(processor);
    if (steps == 0) turn = resumed->take_turn(processor);
    for (; steps > 0; --steps) turn.add(resumed->take_step(processor));
    resumed->wake = turn.wake;
    if (turn.moved) resumed->effort.work += turn.work;
    if (resumed->finished()) {
      note_end(processor.machine(), *resumed);
      ended = std::move(resumed);
    } else {
      parked.push_back(std::move(resumed));
    }
  } catch (const KernelFault& failure) {
    if (failure.finding) processor.machine().report(*failure.finding);
    fault = failure.fault;
    resumed.reset();
    steps = 0;
  }
}

void Assignment::note_end(const Machine& machine, const Cluster& cluster) {
  machine.tell(&Observer::cluster_ended, cluster);
  if (!itemised) return;
  Effort& effort = efforts.emplace_back(cluster.effort);
  for (const Block& block : cluster.blocks()) effort.clock = std::max(effort.clock, block.latest_clock());
}

void Assignment::start_batch(Processor& processor) {
  const bool timed = grid->blocks() > 1;
  const Clock::time_point began = timed ? Clock::now() : Clock::time_point();
  const bool plain = grid->cluster_size().volume() == 1 && grid->order.empty() && processor.steering == nullptr &&
                     processor.observer() == nullptr && processor.machine().observers.empty() && !itemised;
  std::unique_ptr<Cluster>& cluster = processor.spare;
  if (cluster && !cluster->adopt(*grid)) cluster.reset();

  size_t started = 0;
  while (started < batch.sms.size() && turn.work < kMostWorkInABatch) {
    if (!cluster) cluster = std::make_unique<Cluster>(*grid);
    Turn first_turn;
    if (plain) {
      const auto sms = std::span(batch.sms).subspan(started);
      size_t count = 0;
      std::tie(first_turn, count) =
          cluster->start_each(processor, grid->place_of(batch.first + started), sms, kMostWorkInABatch);
      retired.insert(retired.end(), sms.begin(), sms.begin() + count - 1);
      started += count;
    } else {
      cluster->effort = {.first = batch.first + started, .began = now};
      for (Block& block : cluster->blocks()) {
        block.assign(grid->place_of(batch.first + started), batch.sms[started], now);
        ++started;
      }
      first_turn = cluster->start(processor);
      cluster->effort.work = first_turn.work;
    }
    turn.work += first_turn.work;
    if (!cluster->finished()) {
      cluster->wake = first_turn.wake;
      parked.push_back(std::exchange(cluster, nullptr));
      continue;
    }
    note_end(processor.machine(), *cluster);
    for (const Block& block : cluster->blocks()) {
      retired.push_back(block.sm());
      end_time = std::max(end_time, block.latest_clock());
    }
  }
  turn.moved = true;
  batch.first += started;
  batch.sms.erase(batch.sms.begin(), batch.sms.begin() + started);
  if (timed) nanoseconds_per_block = std::chrono::nanoseconds(Clock::now() - began).count() / started + 1;
}

}  // namespace gridlock::engine
