#pragma once

#include <map>
#include <vector>

#include "checks/block_order.h"
#include "checks/flags.h"
#include "checks/history.h"
#include "checks/read_log.h"
#include "checks/roles.h"

namespace gridlock::checks {

// What the race check keeps for a running cluster.
struct ClusterState {
  // A barrier that threads arrive at, and wait for later.
  struct Phases {
    View gathering;
    View completed;
    unsigned number = 0;

    void complete() { completed.join(std::exchange(gathering, {})); }
  };

  explicit ClusterState(StampPool& pool) : shared(pool, 1 << 12) {}

  void forget_shared_accesses() {
    shared.forget();
    unjudged.clear();
  }

  const std::vector<Role>* roles = nullptr;
  std::vector<BlockOrder> blocks;  // by rank
  uint32_t shared_end = 0;
  History shared;
  ReadLog unjudged;         // empty unless `shared` is
  Flags flags;              // in shared memory
  bool has_copied = false;  // asynchronously, so a barrier need not be the end of all accesses
  Phases cluster_barrier;
  std::map<uint64_t, Phases> mbarriers;                          // by place
  std::map<std::pair<uint32_t, uint32_t>, View> named_barriers;  // by rank and id
  PerLane<uint16_t> signalled{};  // by lane: the actor of the copy that is being made, if it ends on an mbarrier
};

}  // namespace gridlock::checks
