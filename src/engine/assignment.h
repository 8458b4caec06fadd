#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/processor.h"

namespace gridlock::engine {

// Work on one grid that a thread does without the engine's lock, and what came of it.
struct Assignment {
  Grid* grid = nullptr;
  uint64_t now = 0;
  Batch batch;                       // to start; afterwards, the blocks that were not
  std::unique_ptr<Cluster> resumed;  // or one that was parked
  unsigned steps = 0;                // if not 0, `resumed` takes exactly this many instead of a turn
  bool itemised = false;             // whether `efforts` is wanted

  bool was_resumed = false;
  Turn turn;
  std::vector<gpu::SmId> retired;  // those whose exited warps were never reported
  std::vector<std::unique_ptr<Cluster>> parked;
  std::unique_ptr<Cluster> ended;  // `resumed`, if it has finished
  std::vector<Effort> efforts;     // of the clusters that ended
  uint64_t end_time = 0;
  uint64_t nanoseconds_per_block = 0;  // 0: not measured
  std::optional<abi::Fault> fault;

  void carry_out(Processor& processor);

 private:
  void start_batch(Processor& processor);
  void note_end(const Machine& machine, const Cluster& cluster);
};

}  // namespace gridlock::engine
