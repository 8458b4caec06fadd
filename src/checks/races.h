#pragma once

#include <unordered_map>

#include "checks/checker.h"
#include "checks/cluster_state.h"
#include "checks/race_log.h"
#include "memory/address_space.h"

namespace gridlock::checks {

// Finds accesses that PTX's memory model and CUDA's streams leave unordered.
class Races final : public Checker {
 public:
  Races(const memory::AddressSpace& memory, report::Sink& sink) : memory_(memory), log_(timeline_, sink) {}

  void report() override;

  // races_streams.cpp
  void issued(const device::Operation& operation) override;
  void starting(const device::Operation& operation) override;
  void finished(const device::Operation& operation) override;
  void host_passed(const device::Mark& mark) override;
  void host_synchronised(const device::Stream& stream) override;
  void host_synchronised(device::TenantId tenant) override;
  void resetting(device::TenantId tenant) override { host_synchronised(tenant); }
  void run_ended() override;

  // races_barriers.cpp
  void cluster_began(const engine::Cluster& cluster) override;
  void cluster_ended(const engine::Cluster& cluster) override;
  void fenced(const engine::Block& block, uint32_t warp, uint32_t site, LaneMask lanes) override;
  void met(const engine::Block& block, uint32_t warp, LaneMask lanes, const PerLane<uint64_t>& members) override;
  void block_synchronised(const engine::Block& block) override;
  void barrier_reached(const engine::Block& block, uint32_t warp, uint32_t id) override;
  void barrier_released(const engine::Block& block, uint32_t id, uint32_t waiting) override;
  void cluster_barrier_reached(const engine::Block& block, uint32_t warp, const engine::Part& part) override;
  void cluster_barrier_completed(const engine::Cluster& cluster) override;
  void cluster_barrier_passed(const engine::Block& block, uint32_t warp, LaneMask lanes) override;

  // races_accesses.cpp
  void calling(const engine::Block& block, uint32_t warp, uint32_t site, LaneMask lanes,
               const PerLane<uint64_t>* operands) override;
  void touching(const engine::Block& block, uint32_t warp, const engine::Accesses& accesses) override;

 private:
  class Touch;
  class Transfer;

  // Null for a grid that no stream launched.
  ClusterState* state_of(const engine::Cluster& cluster) {
    if (&cluster != latest_.first) {
      const auto found = clusters_.find(&cluster);
      latest_ = {&cluster, found == clusters_.end() ? nullptr : found->second.get()};
    }
    return latest_.second;
  }
  void with_block(const engine::Block& block, auto action);
  void settle();

  const memory::AddressSpace& memory_;
  bool ended_ = false;
  StampPool pool_;
  Timeline timeline_;
  History global_{pool_, 1 << 15};
  Flags flags_;
  RaceLog log_;
  std::unordered_map<const engine::Program*, std::vector<Role>> roles_;
  std::unordered_map<const engine::Cluster*, std::unique_ptr<ClusterState>> clusters_;
  std::unique_ptr<ClusterState> spare_;
  std::pair<const engine::Cluster*, ClusterState*> latest_;
};

}  // namespace gridlock::checks
