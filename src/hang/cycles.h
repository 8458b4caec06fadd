// Finds, in a trace, the cycle that each thread is in.
#pragma once

#include <set>
#include <variant>
#include <vector>

#include "engine/cluster.h"
#include "hang/trace.h"

namespace gridlock::hang {

// Why there is no proof.
struct Doubt {
  enum class Kind : uint8_t {
    kMoving,         // blocks start, end or leave their loops
    kCounting,       // an exit depends on a counter
    kChanging,       // no cycle was seen, though a longer look might find one
    kTimed,          // an exit depends on the clock
    kMemoryChanges,  // on memory that keeps changing, or may yet
  };
  Kind kind = Kind::kMoving;
  SourceLine where;
};

// Lanes that did the same throughout a trace.
struct Cycle {
  Wait wait;
  size_t period = 0;                    // in turns of the loop; 0 if they did not run
  size_t turns = 0;                     // that were seen
  bool exchanges = false;               // they vote or shuffle
  std::set<uint32_t> changing_carried;  // values and reads that do not repeat with that period
  std::set<uint32_t> changing_sites;
  std::set<uint32_t> clock_reads;  // sites that ran and never give the same twice
  std::vector<Trace::Touch> touches;
};

// The cycles of all the cluster's threads. Registers that exits depend on repeat in each; memory is not judged here.
std::variant<std::vector<Cycle>, Doubt> find_cycles(const engine::Cluster& cluster, Trace& trace);

}  // namespace gridlock::hang
