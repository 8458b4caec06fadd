#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "engine/assignment.h"
#include "engine/time_slices.h"

namespace gridlock::engine {

// Knows which blocks are queued, placed and parked, decides what runs next, and keeps the GPU's time.
// It has no threads of its own, and needs the engine's lock.
class Dispatcher {
 public:
  Dispatcher(const gpu::Gpu& gpu, unsigned threads);

  void set_observer(PlacementObserver* observer) { observer_ = observer; }

  // A launch takes a moment to reach a busy GPU, in which the grids before it start, exit warps and end.
  void send(Launch launch);
  // Cuts that moment short.
  void receive_all();
  void abort(unsigned tenant, abi::Fault fault);

  // False if there is nothing to do, or only clusters that have all waited since anything last changed.
  [[nodiscard]] bool assign(Assignment& assignment);
  // Only ever starts placed blocks.
  [[nodiscard]] bool assign_unstarted(Assignment& assignment);
  void assign_parked(Assignment& assignment, size_t index);
  void complete(Assignment& assignment);
  // Memory or time may have changed: every parked cluster is to look again.
  void stir() { quiet_turns_ = 0; }

  [[nodiscard]] bool has_unstarted() const;
  [[nodiscard]] bool is_worth_another_thread() const;
  // Every resident block waits, so only time or the host can change anything.
  [[nodiscard]] bool is_idle() const;
  // Grows whenever a grid arrives, or a block starts or ends.
  [[nodiscard]] uint64_t progress() const { return progress_; }

  // Time has skipped ahead, and nothing has come of it yet.
  [[nodiscard]] bool only_time_passes() const { return skipped_ > 0; }
  // Whether any turn has done more than wait since the last call.
  [[nodiscard]] bool has_moved() { return std::exchange(moved_, false); }
  // The same for Turn::restless.
  [[nodiscard]] bool was_restless() { return std::exchange(restless_, false); }

  // Places what a real GPU might have, had it noticed exited warps a moment later. Returns whether that was anything.
  bool notice_exits();
  // If any part waits for time to pass, skips ahead to it, in steps that grow while nothing else happens.
  bool skip_time();
  void pass_time(uint64_t ticks) { now_ += ticks; }

  [[nodiscard]] std::list<Grid>& grids() { return grids_; }
  [[nodiscard]] const std::deque<std::unique_ptr<Cluster>>& parked() const { return parked_; }
  void count_switch(const Grid& next, report::Sink& sink) { slices_.count_switch(next, grids_, gpu_, sink); }
  [[nodiscard]] uint64_t now() const { return now_; }

 private:
  friend class Steering;  // which takes the place of `send` and `assign` in a seeded run

  [[nodiscard]] static uint64_t unstarted(const Grid& grid);
  gpu::Scheduler& scheduler_for(const Launch& launch);
  [[nodiscard]] bool has_eager_cluster() const { return !parked_.empty() && quiet_turns_ < parked_.size() + resumed_; }
  [[nodiscard]] bool has_settled() const { return assignments_ == 0 && !has_eager_cluster() && !has_unstarted(); }
  void receive_next();
  void add(Launch launch);
  [[nodiscard]] bool has_cluster_for_thread() const;
  [[nodiscard]] bool find_slice_with_work();
  [[nodiscard]] bool assign_next_parked(Assignment& assignment);
  void hand_out(Assignment& assignment, Grid& grid);
  void book(Assignment& assignment);
  void park(std::unique_ptr<Cluster> cluster);
  void finish_if_over(Grid& grid);
  void tell_of_placements();

  PlacementObserver* observer_ = nullptr;
  unsigned threads_;
  uint64_t issue_slots_;  // how many warps the GPU runs at once
  const gpu::Gpu& gpu_;
  // In its turn a tenant has the whole GPU, or a partition its SMs, so each has a scheduler to itself.
  std::map<std::pair<unsigned, Partition>, gpu::Scheduler> schedulers_;
  TimeSlices slices_;
  std::list<Grid> grids_;
  std::list<Grid> unused_grids_;
  std::deque<Launch> on_their_way_;  // none unless there are grids
  uint64_t next_arrival_ = 0;
  std::set<std::shared_ptr<Program>> programs_;  // kept for the explanations that point into them
  uint64_t grids_added_ = 0;
  std::deque<std::unique_ptr<Cluster>> parked_;
  size_t resumed_ = 0;  // clusters in the hands of threads
  size_t assignments_ = 0;
  size_t quiet_turns_ = 0;
  uint64_t recent_work_ = 0;  // of a parked cluster's turn
  bool moved_ = false;
  bool restless_ = false;
  bool parked_first_ = false;
  bool exits_may_count_ = false;
  uint64_t progress_ = 0;
  uint64_t now_ = 0;
  uint64_t skipped_ = 0;  // since anything last moved
};

}  // namespace gridlock::engine
