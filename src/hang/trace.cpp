#include "hang/trace.h"

namespace gridlock::hang {
namespace {

uint64_t hash_contents(const Spot& spot) {
  uint64_t hash = spot.place.address;
  spot.place.for_each_piece(spot.bytes, [&](const std::byte* piece, size_t /*done*/, size_t bytes) {
    for (size_t index = 0; index < bytes; ++index) hash = engine::mix(hash, std::to_integer<uint64_t>(piece[index]));
  });
  return hash;
}

}  // namespace

Trace::OfWarp& Trace::record(const engine::Block& block, uint32_t warp, Event event) {
  OfWarp& trace = warps_[{&block, warp}];
  event.first_row = trace.rows.size();
  trace.rows.resize(trace.rows.size() + event.rows);
  trace.events.push_back(event);
  bytes_ += sizeof event + event.rows * sizeof(PerLane<uint64_t>);
  return trace;
}

void Trace::accessing(const engine::Block& block, uint32_t warp, const engine::WarpAccess& access) {
  if (overflowed()) return;
  const abi::Site& site = block.grid().info().sites[access.site];
  OfWarp& trace =
      record(block, warp, {Event::Kind::kAccess, access.site, site.loop, access.lanes, 0, 0, access.reads ? 1U : 0U});
  const bool synchronises = site.observes() || access.access.order != abi::Order::kWeak;
  Touch* touch = nullptr;
  uint64_t contents = 0;
  for (const unsigned lane : EachLane{access.lanes}) {
    const Spot spot{access.places[lane], static_cast<uint32_t>(access.bytes), access.site};
    if (spot.place.storage == nullptr) continue;
    if (touch == nullptr || touch->spot.place.storage != spot.place.storage) {
      cells_.observe(spot, synchronises);
      contents = access.reads ? hash_contents(spot) : 0;
      const auto [entry, fresh] = trace.touches.try_emplace({access.site, spot.place.storage}, Touch{spot});
      bytes_ += fresh ? 2 * sizeof *entry : 0;
      touch = &entry->second;
      touch->spot.bytes = std::max(touch->spot.bytes, spot.bytes);
      touch->reads |= access.reads;
      touch->writes |= access.writes;
    }
    touch->lanes |= lane_bit(lane);
    if (access.reads) trace.rows.back()[lane] = contents;
  }
}

void Trace::calling(const engine::Block& block, uint32_t warp, uint32_t site, LaneMask lanes,
                    const PerLane<uint64_t>* /*operands*/) {
  if (!overflowed()) record(block, warp, {Event::Kind::kCall, site, block.grid().info().sites[site].loop, lanes});
}

void Trace::stopped(const engine::Block& block, uint32_t warp, const engine::Part& part) {
  if (overflowed()) return;
  const abi::KernelInfo& info = block.grid().info();
  const abi::Stop& stop = part.stop(info);
  const LaneMask lanes = stop.kind == abi::Stop::Kind::kExit ? part.lanes : part.header().active;
  const bool keeps_state = stop.kind == abi::Stop::Kind::kYield && !info.loops[stop.loop].counted;
  const size_t rows = keeps_state ? info.loops[stop.loop].carried.size() : 0;
  OfWarp& trace = record(
      block, warp,
      {Event::Kind::kStop, part.header().stop, stop.loop, lanes, part.header().barrier_id % abi::kBarrierIds, 0, rows});
  for (size_t index = 0; index < rows; ++index) {
    PerLane<uint64_t>& row = trace.rows[trace.events.back().first_row + index];
    for (const unsigned lane : EachLane{lanes}) row[lane] = part.value(info.loops[stop.loop].carried[index], lane);
  }
}

}  // namespace gridlock::hang
