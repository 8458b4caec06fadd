#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/kernel_image.h"

namespace gridlock::engine {

class Block;
class Cluster;
struct Part;

// Where one lane's access lands.
struct Place {
  abi::Space space = abi::Space::kGlobal;  // never kGeneric
  bool host_visible = false;
  uint64_t address = 0;
  std::byte* storage = nullptr;  // null for a stray access that a GPU would let pass

  // Calls `visit(pointer, done, count)` for each stretch of `bytes` that is in one piece.
  void for_each_piece(size_t bytes, auto visit) const {
    if (space != abi::Space::kLocal || bytes <= abi::kLocalWord) return visit(storage, 0, bytes);
    for (size_t done = 0; done < bytes; done += abi::kLocalWord)
      visit(storage + done * kWarpSize, done, abi::kLocalWord);
  }
};

struct WarpAccess {
  uint32_t site;
  abi::Access access;
  bool reads;
  bool writes;
  size_t bytes;
  LaneMask lanes;
  const PerLane<Place>& places;
};

// Good accesses of some lanes, in one space, that are about to be made.
struct Accesses {
  uint32_t site;
  abi::Access access;  // its space is never kGeneric
  bool reads;
  bool writes;
  uint32_t bytes;
  LaneMask lanes;
  const PerLane<uint64_t>& addresses;  // only the low half counts, unless they are global
  // What is written: by a store, a row for each element; by a service, which has one lane, in one piece.
  const PerLane<uint64_t>* rows = nullptr;
  uint32_t element_bytes = 0;
  const std::byte* data = nullptr;

  [[nodiscard]] uint64_t address(unsigned lane) const {
    return access.space == abi::Space::kGlobal ? addresses[lane] : static_cast<uint32_t>(addresses[lane]);
  }
  [[nodiscard]] std::byte stored(unsigned lane, uint32_t offset) const {
    if (data != nullptr) return data[offset];
    return static_cast<std::byte>(rows[offset / element_bytes][lane] >> offset % element_bytes * 8);
  }
};

// Watches warps run. Calls for one cluster never overlap.
// One in Processor::Mode follows warps step by step, and gets the first three events. A standing one, in
// Machine::observers, gets `calling` and all that follow it, from observed code that runs at full speed.
class Observer {
 public:
  virtual ~Observer() = default;

  // Before the access.
  virtual void accessing(const Block& /*block*/, uint32_t /*warp*/, const WarpAccess& /*access*/) {}
  // At each stop, the exit included.
  virtual void stopped(const Block& /*block*/, uint32_t /*warp*/, const Part& /*part*/) {}
  // Before a service.
  virtual void calling(const Block& /*block*/, uint32_t /*warp*/, uint32_t /*site*/, LaneMask /*lanes*/,
                       const PerLane<uint64_t>* /*operands*/) {}

  // A CPU thread's events all come between these two, and it does not take the engine's lock meanwhile.
  virtual void turn_began() {}
  virtual void turn_ended() {}
  virtual void cluster_began(const Cluster& /*cluster*/) {}
  // Not after a fault.
  virtual void cluster_ended(const Cluster& /*cluster*/) {}
  virtual void touching(const Block& /*block*/, uint32_t /*warp*/, const Accesses& /*accesses*/) {}
  virtual void fenced(const Block& /*block*/, uint32_t /*warp*/, uint32_t /*site*/, LaneMask /*lanes*/) {}
  // Each of `lanes` has met its members, at a meeting that orders memory.
  virtual void met(const Block& /*block*/, uint32_t /*warp*/, LaneMask /*lanes*/,
                   const PerLane<uint64_t>& /*members*/) {}
  // Every thread that has not exited has passed one barrier.
  virtual void block_synchronised(const Block& /*block*/) {}
  // The two ends of a barrier with a thread count. `waiting` has a bit for each warp that it held.
  virtual void barrier_reached(const Block& /*block*/, uint32_t /*warp*/, uint32_t /*id*/) {}
  virtual void barrier_released(const Block& /*block*/, uint32_t /*id*/, uint32_t /*waiting*/) {}
  virtual void cluster_barrier_reached(const Block& /*block*/, uint32_t /*warp*/, const Part& /*part*/) {}
  virtual void cluster_barrier_completed(const Cluster& /*cluster*/) {}
  virtual void cluster_barrier_passed(const Block& /*block*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}
  // A hang has been proved, and no event follows.
  virtual void run_ended() {}
};

// A standing observer of counted code. Of the accesses, it is told only those that the engine makes.
class Counter : public Observer {
 public:
  // Where the block is to count, by site, while this CPU thread runs it.
  [[nodiscard]] virtual abi::Tally* tallies(const Block& block) = 0;
  // One of those tallies has run out. `addresses` are an access's.
  virtual void sample(const Block& block, uint32_t warp, uint32_t site, LaneMask lanes,
                      const PerLane<uint64_t>& addresses) = 0;
};

}  // namespace gridlock::engine
