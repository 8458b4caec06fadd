// Clusters, and the synchronisation that involves no address.
#include "checks/races.h"
#include "checks/shared_places.h"

namespace gridlock::checks {
namespace {

void synchronise(ClusterState& state, BlockOrder& order) {
  order.synchronise();
  if (state.blocks.size() == 1 && !state.has_copied) state.forget_shared_accesses();
}

}  // namespace

void Races::with_block(const engine::Block& block, auto action) {
  if (ClusterState* state = state_of(block.cluster())) action(*state, state->blocks[rank_of(block)]);
}

void Races::cluster_began(const engine::Cluster& cluster) {
  const engine::Grid& grid = cluster.grid();
  const Task* task = timeline_.running(grid.launch.issued);
  if (task == nullptr || task->program != grid.launch.program) return;
  auto& state = clusters_[&cluster] = spare_ ? std::move(spare_) : std::make_unique<ClusterState>(pool_);
  latest_ = {&cluster, state.get()};
  const auto [roles, fresh] = roles_.try_emplace(&grid.program());
  if (fresh) roles->second = find_roles(grid.info());
  state->roles = &roles->second;
  state->shared_end = grid.shared_end();
  state->blocks.resize(cluster.blocks().size());
  for (const engine::Block& block : cluster.blocks()) {
    state->blocks[rank_of(block)].reset(*task, task->grid.index_of(block.place()),
                                        grid.program().origin().block_size.volume());
  }
}

void Races::cluster_ended(const engine::Cluster& cluster) {
  const auto entry = clusters_.extract(&cluster);
  if (!entry) return;
  latest_ = {};
  spare_ = std::move(entry.mapped());
  for (const BlockOrder& block : spare_->blocks) {
    if (block.task().has_company) timeline_.learn(block.task(), block.all_known());
  }
  spare_->forget_shared_accesses();
  spare_->flags = {};
  spare_->has_copied = false;
  spare_->cluster_barrier = {};
  spare_->mbarriers.clear();
  spare_->named_barriers.clear();
}

void Races::fenced(const engine::Block& block, uint32_t warp, uint32_t number, LaneMask lanes) {
  const abi::Site& site = block.grid().info().sites[number];
  with_block(block, [&](const ClusterState& state, BlockOrder& order) {
    switch ((*state.roles)[number]) {
      case Role::kCommit:
        return order.commit(warp, lanes, kCopies);
      case Role::kWaitForAll:
        order.commit(warp, lanes, kCopies);
        [[fallthrough]];
      case Role::kWait:
        return order.wait(warp, lanes, kCopies, site.variant);
      case Role::kBulkCommit:
        order.commit(warp, lanes, kBulkWrites);
        return order.commit(warp, lanes, kBulkReads);
      case Role::kBulkWait:
        order.wait(warp, lanes, kBulkWrites, site.variant);
        [[fallthrough]];
      case Role::kBulkWaitForReads:
        return order.wait(warp, lanes, kBulkReads, site.variant);
      default:
        return order.fence(warp, lanes, site.access);
    }
  });
}

void Races::met(const engine::Block& block, uint32_t warp, LaneMask lanes, const PerLane<uint64_t>& members) {
  with_block(block, [&](const ClusterState&, BlockOrder& order) {
    while (lanes != 0) {
      const LaneMask group = members[first_lane(lanes)] | lane_bit(first_lane(lanes));
      order.synchronise_warp(warp, group);
      lanes &= ~group;
    }
  });
}

void Races::block_synchronised(const engine::Block& block) { with_block(block, synchronise); }

void Races::barrier_reached(const engine::Block& block, uint32_t warp, uint32_t id) {
  with_block(block, [&](ClusterState& state, BlockOrder& order) {
    order.synchronise_warp(warp, kAllLanes);
    state.named_barriers[{rank_of(block), id}].join(order.share(warp, kAllLanes));
  });
}

void Races::barrier_released(const engine::Block& block, uint32_t id, uint32_t waiting) {
  with_block(block, [&](ClusterState& state, BlockOrder& order) {
    const View arrived = std::exchange(state.named_barriers[{rank_of(block), id}], {});
    if (waiting == low_bits(order.warps())) return synchronise(state, order);
    for (const unsigned warp : EachLane{waiting}) order.take(warp, kAllLanes, arrived);
  });
}

void Races::cluster_barrier_reached(const engine::Block& block, uint32_t warp, const engine::Part& part) {
  const abi::KernelInfo& info = block.grid().info();
  const bool relaxed = info.positions[part.stop(info).position].opcode.find(".relaxed") != std::string::npos;
  with_block(block, [&](ClusterState& state, BlockOrder& order) {
    View view = order.share(warp, part.lanes);
    if (relaxed) view.known = view.fenced[static_cast<size_t>(abi::Scope::kCluster)];
    state.cluster_barrier.gathering.join(view);
  });
}

void Races::cluster_barrier_completed(const engine::Cluster& cluster) {
  with_block(cluster.blocks()[0], [](ClusterState& state, const BlockOrder&) { state.cluster_barrier.complete(); });
}

void Races::cluster_barrier_passed(const engine::Block& block, uint32_t warp, LaneMask lanes) {
  with_block(block, [&](const ClusterState& state, BlockOrder& order) {
    order.take(warp, lanes, state.cluster_barrier.completed);
  });
}

}  // namespace gridlock::checks
