#pragma once

#include <optional>
#include <vector>

#include "engine/launch.h"
#include "gpu/scheduler.h"

namespace gridlock::engine {

// Placed blocks with consecutive numbers. A cluster's blocks are numbered together, by rank.
struct Batch {
  uint64_t first = 0;
  std::vector<gpu::SmId> sms;
};

// A launch that the engine has accepted and not yet finished.
struct Grid {
  Launch launch;
  uint64_t serial = 0;
  gpu::Scheduler* scheduler = nullptr;
  gpu::GridId id = 0;
  uint64_t taken = 0;           // blocks that the scheduler has handed over
  std::vector<Batch> returned;  // of those, the ones that nobody has started after all
  uint64_t told = 0;            // placed blocks that a PlacementObserver knows of
  uint64_t finished = 0;
  unsigned assignments = 0;  // in the hands of threads
  uint64_t end_time = 0;
  std::optional<abi::Fault> fault;
  std::vector<uint32_t> order;  // of its first clusters, if they are not placed in index order

  [[nodiscard]] Program& program() const { return *launch.program; }
  [[nodiscard]] const abi::KernelInfo& info() const { return launch.program->info(); }
  [[nodiscard]] const std::string& name() const { return launch.program->origin().name; }
  [[nodiscard]] uint64_t blocks() const { return launch.grid.volume(); }
  [[nodiscard]] Dim3 cluster_size() const { return launch.cluster.value_or(Dim3{}); }
  [[nodiscard]] uint32_t shared_end() const { return info().shared_end + launch.needs.dynamic_shared; }

  // blockIdx of the block that is placed after `number` others.
  [[nodiscard]] Dim3 place_of(uint64_t number) const {
    const Dim3 size = cluster_size();
    const Dim3 clusters{launch.grid.x / size.x, launch.grid.y / size.y, launch.grid.z / size.z};
    const uint64_t turn = number / size.volume();
    const Dim3 cluster = clusters.place_of(turn < order.size() ? order[turn] : turn);
    const Dim3 rank = size.place_of(number % size.volume());
    return {cluster.x * size.x + rank.x, cluster.y * size.y + rank.y, cluster.z * size.z + rank.z};
  }
};

}  // namespace gridlock::engine
