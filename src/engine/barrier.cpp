#include "engine/barrier.h"

namespace gridlock::engine {

void Barrier::arrive(const abi::KernelInfo& info, uint32_t number, const Warp& warp) {
  const auto arrival_of = [&](const Part& part) { return Arrival{number, first_lane(part.lanes), part.header().stop}; };
  const auto compare = [&](const Arrival& one, const Arrival& other) {
    const abi::Stop& a = info.stops[one.stop];
    const abi::Stop& b = info.stops[other.stop];
    const bool same = info.positions[a.position].instruction == info.positions[b.position].instruction;
    if (!same && a.barrier.aligned && b.barrier.aligned && !mismatch) mismatch = {one, other};
  };
  const Arrival leader = arrival_of(warp.parts[0]);
  ++warps;
  threads = warp.parts[0].header().barrier_threads;
  if (!first) first = leader;
  for (const Part& part : warp.parts) {
    compare(leader, arrival_of(part));
    const abi::BarrierKind kind = part.stop(info).barrier.kind;
    if (kind == abi::BarrierKind::kCount) votes += std::popcount(part.header().barrier_votes & part.lanes);
  }
  const bool only_arrives = warp.parts[0].stop(info).barrier.kind == abi::BarrierKind::kArrive;
  if (threads == 0 && !only_arrives) compare(*first, leader);
}

}  // namespace gridlock::engine
