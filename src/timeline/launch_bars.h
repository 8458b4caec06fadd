#pragma once

#include "timeline/history.h"
#include "timeline/rows.h"

namespace gridlock::timeline {

// Draws one launch from its arrival on: its bar in its stream, its queue of unplaced blocks, and its blocks.
class LaunchBars {
 public:
  LaunchBars(std::vector<Bar>& bars, Rows& rows, const Operation& kernel, uint64_t blocks, Nanoseconds now);

  // Its next block.
  void place(gpu::SmId sm, Nanoseconds now);
  // Blocks are numbered here in the order in which they were placed.
  [[nodiscard]] uint64_t placed() const { return blocks_.size(); }
  [[nodiscard]] Nanoseconds start_of(uint64_t number) const { return bars_[blocks_[number]].start; }
  // The block needed `busy` for its own work, and waited for the rest of its stay.
  void end(uint64_t number, Nanoseconds now, Nanoseconds busy);
  // Any blocks that are left stay unfinished.
  void close(Nanoseconds now);

 private:
  void step_queue(Nanoseconds now);

  std::vector<Bar>& bars_;
  Rows& rows_;
  std::span<const uint64_t> order_;
  Bar like_;
  Stream stream_;
  uint64_t unplaced_;
  uint64_t unended_;
  Nanoseconds queue_since_;
  std::vector<size_t> blocks_;  // their bars
};

}  // namespace gridlock::timeline
