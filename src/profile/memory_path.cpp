#include "profile/memory_path.h"

#include <bit>
#include <utility>

namespace gridlock::profile {
namespace {

using Kind = Request::Kind;

// How far each queue may fall behind before it stops the warps, in cycles.
constexpr double kL1Backlog = 64;
constexpr double kReadBacklog = 4000;
constexpr double kWriteBacklog = 1000;
constexpr double kConstantLatency = 28;
constexpr double kShortestLoadWindow = 1500;

double load_of(const Queue& queue, double now) {
  return std::min(queue.busy / std::max(now, kShortestLoadWindow), 1.0);
}

}  // namespace

MemoryPath::MemoryPath(const Hardware& hardware, const MemoryConditions& conditions)
    : hardware_(hardware), conditions_(conditions), sets_(conditions.l1_bytes / kLineBytes / kWays) {}

MemoryPath::Outcome MemoryPath::serve(const Request& request, std::span<const Line> lines, const Operation& operation,
                                      double now) {
  Queue& first = request.kind == Kind::kConstant ? constants : l1;
  const double start = first.take(now, request.cycles);
  const double issued = std::max(now, start - kL1Backlog);
  const double served = start + std::max(request.cycles - 1.0, 0.0);
  if (request.kind == Kind::kConstant) return {issued, served + kConstantLatency};
  if (request.kind == Kind::kShared) return {issued, served + hardware_.shared_latency + request.more_latency};
  if (request.writes) {
    const double taken = write(request, lines, start);
    const double done = operation.action == Action::kAtomic
                            ? std::max(taken, atomics_.take(start, conditions_.atomic_cycles / conditions_.share))
                            : taken;
    drained_ = std::max({drained_, taken, atomics_.free});
    return {std::max(issued, taken - kWriteBacklog), done + hardware_.l2_latency};
  }
  const double done = read(request, lines, !operation.skips_l1 && !sets_.empty(), start);
  return {std::max(issued, done - kReadBacklog), std::max(done, served + hardware_.l1_latency) + operation.latency};
}

// If the line is not there, it takes the place of the one that was used least recently.
MemoryPath::Way& MemoryPath::way_of(uint64_t line) {
  auto& set = sets_[((line * 0x9e3779b97f4a7c15 >> 32) * sets_.size()) >> 32];
  auto way = std::ranges::find(set, line, &Way::line);
  if (way == set.end()) {
    way = std::ranges::min_element(set, {}, &Way::used);
    *way = {.line = line};
  }
  way->used = ++uses_;
  return *way;
}

double MemoryPath::read(const Request& request, std::span<const Line> lines, bool uses_l1, double now) {
  dram_debt_ += request.burst_bytes * conditions_.read_misses;
  double done = now;
  uint32_t missed_lines = 0;
  uint32_t missed_sectors = 0;
  filling_.clear();
  for (const Line& line : lines) {
    uint32_t missed = line.sectors;
    if (uses_l1) {
      Way& way = way_of(line.number);
      if ((missed & way.sectors) != 0) done = std::max(done, way.ready);
      missed &= ~std::exchange(way.sectors, way.sectors | missed);
      if (missed != 0) filling_.push_back(&way);
    }
    missed_lines += missed == 0 ? 0 : 1;
    missed_sectors += std::popcount(missed);
  }
  if (missed_lines == 0) return done;
  const double arrival = fetch(missed_lines, missed_sectors, request.kind == Kind::kGlobal, now);
  l1.take(now, filling_.size());  // the lines pass through the banks on their way in
  for (Way* way : filling_) way->ready = arrival;
  return std::max(done, arrival);
}

// The other SMs' requests come in bursts, so the wait grows with the load long before this SM's share runs out.
double MemoryPath::fetch(uint32_t lines, uint32_t sectors, bool may_miss, double now) {
  const double bytes = sectors * kSectorBytes;
  port_in.take(now, lines * hardware_.line_read_cycles);
  l2_reads.take(now, bytes / (hardware_.l2_read_rate * conditions_.share));
  const double crowd = hardware_.l2_load_latency * load_of(l2_reads, now) * luck();
  const double from_l2 = std::max({port_in.free, l2_reads.free, now + crowd}) + hardware_.l2_latency;
  if (!may_miss || dram_debt_ < bytes / 2) return from_l2;
  const double moved = std::clamp(dram_debt_, bytes, bytes * kBurstBytes / kSectorBytes);
  dram_debt_ -= moved;
  dram.take(now, moved / (hardware_.dram_rate * conditions_.share));
  const double wait = std::max(dram.free - now, hardware_.dram_load_latency * load_of(dram, now) * luck());
  return std::max(from_l2, now + wait + hardware_.dram_latency);
}

// Writes go through to L2. Returns when they have left the queues.
double MemoryPath::write(const Request& request, std::span<const Line> lines, double now) {
  uint32_t sectors = 0;
  for (const Line& line : lines) {
    sectors += std::popcount<uint32_t>(line.sectors);
    if (request.kind == Kind::kLocal && !sets_.empty()) way_of(line.number).sectors |= line.sectors;
  }
  port_out.take(now, lines.size() * hardware_.line_write_cycles);
  l2_writes.take(now, sectors * kSectorBytes / (hardware_.l2_write_rate * conditions_.share));
  const double written_back = request.burst_bytes * conditions_.write_misses;
  if (written_back == 0) return std::max(port_out.free, l2_writes.free);
  dram.take(now, written_back / (hardware_.dram_rate * conditions_.share));
  return std::max({port_out.free, l2_writes.free, dram.free});
}

// From a half to one and a half, and the same in every run.
double MemoryPath::luck() {
  random_ = random_ * 1664525 + 1013904223;
  return 0.5 + random_ / 4294967296.0;
}

}  // namespace gridlock::profile
