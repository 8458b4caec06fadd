#include "engine/cluster.h"

#include <algorithm>

#include "engine/processor.h"

namespace gridlock::engine {
namespace {

constexpr uint32_t kMostStepsInATurn = 32;

}  // namespace

Cluster::Cluster(Grid& grid) {
  blocks_.reserve(grid.cluster_size().volume());
  while (blocks_.size() < grid.cluster_size().volume()) blocks_.emplace_back(*this, grid);
}

bool Cluster::adopt(Grid& grid) {
  return blocks_.size() == grid.cluster_size().volume() &&
         std::ranges::all_of(blocks_, [&](Block& block) { return block.adopt(grid); });
}

bool Cluster::finished() const { return std::ranges::all_of(blocks_, &Block::finished); }

Turn Cluster::start(Processor& processor) {
  Turn turn;
  begin(processor);
  for (Block& block : blocks_) block.start(processor, turn);
  return go_on(processor, turn);
}

std::pair<Turn, size_t> Cluster::start_each(Processor& processor, Dim3 first, std::span<const gpu::SmId> sms,
                                            uint64_t most_work) {
  Turn turn;
  begin(processor);
  const size_t started = blocks_[0].start_each(processor, turn, first, sms, most_work);
  return {go_on(processor, turn), started};
}

void Cluster::begin(Processor& processor) {
  uses_barrier_ = false;
  barrier_phase_ = 0;
  processor.machine().tell(&Observer::cluster_began, *this);
}

Turn Cluster::go_on(Processor& processor, Turn turn) {
  if (finished()) return turn;
  for (Block& block : blocks_) block.run_ready(processor, turn);
  run_through_barriers(processor, turn);
  if (turn.has_more) turn.add(take_turn(processor));
  return turn;
}

Turn Cluster::take_turn(Processor& processor) {
  Turn turn;
  uint32_t steps = 0;
  do {
    turn.add(take_step(processor));
  } while (++steps < (turn.has_more ? kMostStepsInATurn : turn.period) && !finished());
  return turn;
}

Turn Cluster::take_step(Processor& processor) {
  Turn turn;
  for (Block& block : blocks_) block.resume(processor, turn);
  run_through_barriers(processor, turn);
  return turn;
}

void Cluster::run_through_barriers(Processor& processor, Turn& turn) {
  while (uses_barrier_ && release_barrier(processor.machine())) {
    for (Block& block : blocks_) block.run_ready(processor, turn);
  }
}

// Ends the phase if every thread that has not exited has arrived. Returns whether any part can go on.
bool Cluster::release_barrier(const Machine& machine) {
  const auto for_each_warp = [&](auto visit) {
    for (Block& block : blocks_) {
      for (uint32_t number = 0; !block.finished() && number < block.warps().size(); ++number)
        visit(block, number, block.warp(number));
    }
  };
  bool complete = true;
  for_each_warp(
      [&](const Block&, uint32_t, const Warp& warp) { complete &= (warp.live_lanes() & ~warp.cluster_arrived) == 0; });
  if (complete) {
    ++barrier_phase_;
    machine.tell(&Observer::cluster_barrier_completed, *this);
  }
  bool released = false;
  for_each_warp([&](const Block& block, uint32_t number, Warp& warp) {
    if (complete) warp.cluster_released = std::exchange(warp.cluster_arrived, 0);
    for (Part& part : warp.parts) {
      if (part.state != Part::State::kInClusterBarrier || (part.lanes & ~warp.cluster_released) != 0) continue;
      warp.cluster_released &= ~part.lanes;
      part.state = Part::State::kReady;
      released = true;
      machine.tell(&Observer::cluster_barrier_passed, block, number, part.lanes);
    }
    warp.merge(grid().info(), Part::State::kReady);
  });
  return released;
}

}  // namespace gridlock::engine
