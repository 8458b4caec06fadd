#pragma once

#include <span>
#include <vector>

#include "engine/block.h"
#include "engine/placement_observer.h"

namespace gridlock::engine {

// The blocks that one CPU thread runs together: a cluster or, in most launches, a single block.
class Cluster {
 public:
  explicit Cluster(Grid& grid);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // Whether it can serve another grid without new memory, which it then does.
  [[nodiscard]] bool adopt(Grid& grid);

  // Its blocks must have been assigned.
  Turn start(Processor& processor);
  // For a cluster of one block: as Block::start_each.
  std::pair<Turn, size_t> start_each(Processor& processor, Dim3 first, std::span<const gpu::SmId> sms,
                                     uint64_t most_work);
  // Runs it for a while: longer if it gets on than if it waits.
  Turn take_turn(Processor& processor);
  // Runs each part up to its next yield.
  Turn take_step(Processor& processor);

  [[nodiscard]] bool finished() const;
  [[nodiscard]] Grid& grid() const { return blocks_[0].grid(); }
  [[nodiscard]] std::span<Block> blocks() { return blocks_; }
  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }
  [[nodiscard]] uint64_t barrier_phase() const { return barrier_phase_; }
  void note_barrier_use() { uses_barrier_ = true; }

  uint64_t wake = kNever;  // of its last turn
  Effort effort;           // kept only for a PlacementObserver

 private:
  void begin(Processor& processor);
  Turn go_on(Processor& processor, Turn turn);
  void run_through_barriers(Processor& processor, Turn& turn);
  bool release_barrier(const Machine& machine);

  std::vector<Block> blocks_;
  bool uses_barrier_ = false;
  uint64_t barrier_phase_ = 0;
};

}  // namespace gridlock::engine
