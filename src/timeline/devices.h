#pragma once

#include <deque>
#include <queue>

#include "gpu/scheduler.h"
#include "timeline/durations.h"
#include "timeline/launch_bars.h"

namespace gridlock::timeline {

// A process's GPUs in simulated time. Each operation starts when those before it have finished. A kernel's blocks are
// then placed by the block scheduler and all run side by side, unless it is drawn as it ran: then the log moves them.
class Devices {
 public:
  Devices(const History& history, const gpu::Gpu& gpu, Rows& rows, Chart& chart);

  [[nodiscard]] Nanoseconds now() const { return now_; }
  void advance_to(Nanoseconds time);
  // Stops early if nothing is left to happen.
  void advance_until_finished(std::span<const OperationId> operations);
  void advance_until_idle();

  void issue(OperationId id);
  // These do nothing unless the operation is drawn as it ran.
  void follow(const Arrived& arrived);
  void follow(const Placed& placed);
  void follow(const Ended& ended);
  void follow(const Finished& finished);

  [[nodiscard]] bool has_finished(OperationId id) const { return states_[id].finished; }
  // Draws the kernels that never finished up to now.
  void close();

 private:
  struct State {
    uint32_t unmet = 0;
    bool finished = false;
    std::vector<OperationId> followers;
  };
  struct Launch {
    LaunchBars bars;
    BlockDurations durations;
    gpu::GridId grid = 0;
    size_t alike = 0;  // the next block's entry in Operation::ended
    uint64_t ended = 0;
  };
  // The end of a block, or of other work.
  struct Due {
    Nanoseconds time;
    OperationId operation;
    uint64_t block;
    gpu::SmId sm;

    auto operator<=>(const Due&) const = default;
  };

  void step();
  void start_ready();
  void start(OperationId id);
  void finish(OperationId id);
  Launch& add_launch(OperationId id);
  Launch* launch_as_run(Serial serial);
  void take_placed_blocks();
  gpu::Scheduler& scheduler_of(OperationId id);

  const History& history_;
  const gpu::Gpu& gpu_;
  Rows& rows_;
  Chart& chart_;
  std::vector<double> cycle_lengths_;  // by shape
  Nanoseconds now_ = 0;
  std::vector<State> states_;
  std::deque<OperationId> ready_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::map<uint32_t, gpu::Scheduler> schedulers_;  // by tenant
  std::map<OperationId, Launch> placed_anew_;
  std::map<OperationId, Launch> as_run_;
  std::vector<OperationId> put_off_;  // the scheduler knows nothing of the room that kernels drawn as run hold
};

}  // namespace gridlock::timeline
