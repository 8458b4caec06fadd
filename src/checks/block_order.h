#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "checks/record.h"
#include "checks/timeline.h"
#include "checks/view.h"

namespace gridlock::checks {

// Does the clock know of what `lane` did in a record of this task?
bool covers(const Clock& clock, const Task& task, const Record& record, unsigned lane);

// What each thread of a block knows to have happened.
//
// A block has one time, which moves on whenever any of its threads synchronises. What __syncthreads and __syncwarp
// order is one number for the block and one for each warp; clocks hold only the rest, and in most kernels stay empty.
class BlockOrder {
 public:
  void reset(const Task& task, uint32_t index, uint32_t threads);

  [[nodiscard]] const Task& task() const { return *task_; }
  [[nodiscard]] uint32_t index() const { return index_; }
  [[nodiscard]] uint32_t now() const { return now_; }
  [[nodiscard]] uint32_t warps() const { return warps_.size(); }

  // The threads' own accesses before these times are known to the whole block, and to the whole warp.
  [[nodiscard]] uint32_t block_time() const { return block_time_; }
  [[nodiscard]] uint32_t warp_time(uint32_t warp) const { return warps_[warp].time; }
  // If not, they know nothing else but what their task does.
  [[nodiscard]] bool has_views() const { return has_views_; }
  // Does `lane` know, by some other way, of what `their_lane` did in `record`?
  [[nodiscard]] bool knows(uint32_t warp, unsigned lane, const Task& their_task, const Record& record,
                           unsigned their_lane) const;

  void synchronise();
  void synchronise_warp(uint32_t warp, LaneMask members);
  void fence(uint32_t warp, LaneMask lanes, abi::Access access);

  // All that these lanes know and have done, for others to take.
  [[nodiscard]] View share(uint32_t warp, LaneMask lanes);
  void take(uint32_t warp, LaneMask lanes, const View& view);
  // What a strong write by this lane publishes.
  [[nodiscard]] ByScope published(uint32_t warp, unsigned lane, abi::Order order);

  void commit(uint32_t warp, LaneMask lanes, Actor queue);
  void wait(uint32_t warp, LaneMask lanes, Actor queue, uint64_t left_pending);
  // The end of all the copies that this lane has given to `actor`.
  [[nodiscard]] Clock completion(uint32_t warp, unsigned lane, uint16_t actor);

  // What any of its threads knows.
  [[nodiscard]] Clock all_known() const;

 private:
  struct Queue {
    struct Group {
      LaneMask lanes;
      uint32_t time;
    };
    std::deque<Group> groups;  // the latest first
    Clock::Times landed{};     // each lane has waited for its copies before this
  };
  struct Warp {
    uint32_t time = 0;
    View view;
    std::unique_ptr<PerLane<View>> lanes;
    std::map<Actor, Queue> queues;
  };

  [[nodiscard]] LaneMask lanes_of(uint32_t warp) const;
  [[nodiscard]] Clock::Agent agent(uint16_t actor, uint32_t warp) const;
  View& view_of(uint32_t warp, unsigned lane);
  void pool(uint32_t warp, LaneMask lanes, View& into) const;

  const Task* task_ = nullptr;
  uint32_t index_ = 0;
  uint32_t threads_ = 0;
  uint32_t now_ = 0;
  uint32_t block_time_ = 0;
  bool has_views_ = false;
  View view_;
  std::vector<Warp> warps_;
};

}  // namespace gridlock::checks
