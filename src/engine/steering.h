#pragma once

#include <map>
#include <vector>

#include "engine/dispatcher.h"
#include "engine/narrator.h"
#include "schedule/policy.h"

namespace gridlock::engine {

// Has a dispatcher follow a policy: in which order grids arrive, blocks are placed and start, and warps run.
//
// Whatever it holds back goes on as soon as everything else waits, or has had many turns. So it is fair, and when it
// has nothing more to assign, the device is in a state that an ordinary run could be in.
class Steering {
 public:
  enum class Verdict : uint8_t { kGoOn, kHold, kHoldLanes };

  Steering(Dispatcher& dispatcher, const schedule::Policy& policy, const Machine& machine);

  void send(Launch launch);
  [[nodiscard]] bool has_launches_on_their_way() const { return !dispatcher_.on_their_way_.empty(); }
  // Prepares one turn of one cluster. False if all that is not held back waits.
  [[nodiscard]] bool assign(Assignment& assignment, Processor& processor);
  // Lets some of what is held back go on. False if there is nothing.
  bool release_some();
  void release_all();

  // These are for the block that has been assigned.
  [[nodiscard]] const uint32_t* warp_order() const { return course_->warps.data(); }
  [[nodiscard]] Verdict at_point(Block& block, uint32_t warp, const Part& part);

  // Asks the policy, and tells its listener what `describe()` makes of the decision.
  std::optional<schedule::Decision> decide(schedule::Kind kind, std::initializer_list<uint64_t> place,
                                           const auto& describe, uint64_t rarity = 1) const {
    const std::optional<schedule::Decision> decision = policy_.decide(kind, place, rarity);
    if (decision && policy_.has_listener()) policy_.tell({decision->name(), describe(*decision)});
    return decision;
  }

 private:
  // What is decided once for a grid.
  struct Course {
    schedule::Arrangement start;
    std::vector<uint32_t> warps;
    uint64_t points = 0;
    std::optional<schedule::Decision> late_block;
  };
  struct Hold {
    uint64_t rank;  // the lowest is released first
    uint64_t grid;
    Block* block;
    uint32_t warp;
  };
  enum class Arrival : uint8_t { kUndecided, kEarly, kOnTime, kLate };

  void receive_due();
  void receive_next();
  void follow_grids();
  [[nodiscard]] Course plan_course(Grid& grid) const;
  [[nodiscard]] bool assign_unstarted(Assignment& assignment);
  [[nodiscard]] Verdict at_start(Block& block, uint32_t warp);
  void hold(schedule::Decision decision, Block& block, uint32_t warp);
  void release(std::vector<Hold>& holds, size_t count);

  Dispatcher& dispatcher_;
  const schedule::Policy& policy_;
  bool lockstep_;
  Narrator narrator_;
  std::map<uint64_t, Course> courses_;  // by the serial of each grid on the device
  const Course* course_ = nullptr;
  std::vector<Hold> holds_;
  std::vector<Hold> switches_;  // held for one turn
  uint64_t sent_ = 0;
  Arrival arrival_ = Arrival::kUndecided;  // of the next launch
  uint64_t arrival_of_ = 0;                // the serial that it will get
};

}  // namespace gridlock::engine
