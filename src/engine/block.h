#pragma once

#include <array>
#include <vector>

#include "engine/barrier.h"
#include "engine/grid.h"
#include "engine/turn.h"

namespace gridlock::engine {

class Cluster;
class Processor;
struct Machine;

// A block that has been started: its memory, its warps and its barriers. The object serves one block after another.
class Block {
 public:
  Block(Cluster& cluster, Grid& grid);

  // Becomes another block of the same grid. Shared memory keeps what the last one left.
  void assign(Dim3 place, gpu::SmId sm, uint64_t now) {
    place_ = place;
    sm_ = sm;
    clock_floor_ = latest_clock_ = now;
    tracked_ = false;
    exits_reported = 0;
  }
  // Whether it can serve another grid without new memory, which it then does.
  [[nodiscard]] bool adopt(Grid& grid);

  // Runs from the start, for as long as all warps stop at the same barriers. Most blocks end that way.
  void start(Processor& processor, Turn& turn);
  // The same for one block after another, at a few nanoseconds each, until one needs more or `most_work` is done.
  // Returns how many it started, and is then the last of them.
  size_t start_each(Processor& processor, Turn& turn, Dim3 first, std::span<const gpu::SmId> sms, uint64_t most_work);
  // Gives each part that has yielded another go, and runs until every part has yielded, blocked or exited.
  void resume(Processor& processor, Turn& turn);
  // Runs the parts that something else has made ready.
  void run_ready(Processor& processor, Turn& turn);
  // Lets the lanes that yielded parts have left behind go on by themselves.
  void release_all_pending_lanes();

  [[nodiscard]] bool finished() const { return live_warps_ == 0; }
  [[nodiscard]] Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] Grid& grid() const { return *grid_; }
  [[nodiscard]] Dim3 place() const { return place_; }
  [[nodiscard]] gpu::SmId sm() const { return sm_; }
  [[nodiscard]] uint32_t live_warps() const { return live_warps_; }
  [[nodiscard]] const Barrier& barrier(uint32_t id) const { return barriers_[id]; }
  [[nodiscard]] std::byte* shared() const { return shared_; }
  [[nodiscard]] std::byte* local() const { return local_; }
  [[nodiscard]] uint64_t latest_clock() const { return latest_clock_; }

  [[nodiscard]] const std::vector<Warp>& warps() const { return warps_; }
  [[nodiscard]] Warp& warp(uint32_t number) {
    if (!tracked_) track_warps();
    return warps_[number];
  }
  // Moves a warp's clock on, from no earlier than `now` or its last barrier.
  uint64_t advance_clock(uint32_t warp, uint64_t now, uint64_t ticks);

  uint32_t exits_reported = 0;  // warps that the scheduler knows to have exited

 private:
  [[nodiscard]] const abi::KernelInfo& info() const { return *info_; }
  [[nodiscard]] std::byte* home_frame(uint32_t warp) const { return frames_ + size_t{warp} * info().frame_bytes; }
  void track_warps();

  abi::Outcome run_together(Processor& processor, bool fresh);
  void end_convoy(Processor& processor, Turn& turn, abi::Outcome outcome, int64_t budget);
  void run_convoy(Processor& processor, Turn& turn, bool fresh, int64_t budget);
  void run_part(Processor& processor, Turn& turn, uint32_t warp, size_t part);
  [[nodiscard]] bool form_convoy();

  // Both return whether the part is at a preemption point, and is to go straight on.
  bool stopped(Processor& processor, Turn& turn, uint32_t warp, size_t part);
  bool preempted(Processor& processor, Turn& turn, uint32_t warp, size_t part);
  void yielded(Processor& processor, Turn& turn, uint32_t warp, size_t part);
  void blocked(const Processor& processor, uint32_t warp, size_t part);
  void release_pending_lanes(uint32_t warp, size_t part);
  void settle(const Machine& machine, uint32_t warp);
  void hold_meetings(const Machine& machine, uint32_t warp);
  void arrive(const Machine& machine, uint32_t warp);
  void release_if_complete(const Machine& machine, uint32_t id);

  Cluster* cluster_;
  Grid* grid_;
  const abi::KernelInfo* info_ = nullptr;
  Buffer memory_;
  std::byte* frames_ = nullptr;
  std::byte* shared_ = nullptr;
  std::byte* local_ = nullptr;
  uint32_t warp_count_ = 0;

  Dim3 place_;
  gpu::SmId sm_ = 0;
  uint32_t live_warps_ = 0;
  uint64_t clock_floor_ = 0;
  uint64_t latest_clock_ = 0;
  bool tracked_ = false;  // whether the rest describes this block, or an earlier one
  bool just_synchronised_ = false;
  std::vector<Warp> warps_;
  std::array<Barrier, abi::kBarrierIds> barriers_;
};

}  // namespace gridlock::engine
