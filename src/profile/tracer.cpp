#include "profile/tracer.h"

#include <bit>
#include <utility>

#include "abi/barrier.h"
#include "support/numbers.h"

namespace gridlock::profile {
namespace {

using Kind = Request::Kind;

// A warp that has exited never fills its trace. By now every other one has had a turn.
constexpr double kMostIgnoredWork = 1 << 20;
constexpr double kTagsInACycle = 4;
// A shared atomic of floats is a loop of compare-and-swap.
constexpr float kCyclesOfASwap = 5;
constexpr float kCyclesOfARetry = 12;
constexpr float kLatencyOfATry = 50;
constexpr uint32_t kBarrierKey = 1U << abi::kSharedRankShift;
constexpr uint64_t kLocalSpace = uint64_t{1} << 62;
constexpr unsigned kLocalWarpShift = 24;  // a thread has at most 512 KiB

void add_sector(WarpTrace& trace, Request& request, uint64_t address) {
  const uint64_t number = address / kLineBytes;
  const uint64_t bit = 1U << address % kLineBytes / kSectorBytes;
  const size_t first = std::max<size_t>(request.first_line, std::max<size_t>(request.end_line, kWarpSize) - kWarpSize);
  for (size_t index = request.end_line; index-- > first;) {
    if (trace.lines[index].number != number) continue;
    trace.lines[index].sectors |= bit;
    return;
  }
  trace.lines.push_back({number, bit});
  ++request.end_line;
}

}  // namespace

Sharing sharing_of(const abi::Site& site, const AccessRole& role) {
  if (site.kind == abi::Site::Kind::kAtomic && !role.is_combined) return Sharing::kNone;
  return site.kind == abi::Site::Kind::kLoad && !role.is_matrix ? Sharing::kPairs : Sharing::kWords;
}

Tracer::Tracer(const Code& code, const Hardware& hardware, uint64_t block, uint32_t warps, double most_work)
    : code_(code), hardware_(hardware), block_(block), most_work_(most_work), warps_(warps) {}

void Tracer::reach(uint32_t warp, uint32_t segment) {
  Warp& own = warps_[warp];
  const Segment& reached = code_.segments[segment];
  if (own.work > most_work_) {
    if (!std::exchange(own.is_full, true)) ++full_warps_;
    ignored_work_ += work_of(reached);
    is_full_ = full_warps_ == warps_.size() || ignored_work_ > kMostIgnoredWork;
    return;
  }
  own.work += work_of(reached);
  if (reached.waits) forget_failed_polls(own.trace, segment);
  own.trace.steps.push_back({segment, static_cast<uint32_t>(own.trace.requests.size())});
}

// How often a warp polls here says nothing about a GPU, so only the last turn of a wait is kept.
void Tracer::forget_failed_polls(WarpTrace& trace, uint32_t segment) const {
  for (size_t index = trace.steps.size(); index-- > 0;) {
    if (!code_.segments[trace.steps[index].segment].waits) return;
    if (trace.steps[index].segment != segment) continue;
    trace.requests.resize(trace.steps[index].first_request);
    trace.lines.resize(trace.requests.empty() ? 0 : trace.requests.back().end_line);
    trace.steps.resize(index);
    return;
  }
}

// Null if the trace has no place for it: it is full, or other lanes of the warp have come between.
Request* Tracer::add_request(uint32_t warp, Request request) {
  WarpTrace& trace = warps_[warp].trace;
  if (warps_[warp].is_full || trace.steps.empty() || trace.steps.back().segment != code_.segment_of[request.statement])
    return nullptr;
  if (trace.requests.size() > trace.steps.back().first_request && trace.requests.back().statement > request.statement)
    return nullptr;
  request.first_line = request.end_line = trace.lines.size();
  return &trace.requests.emplace_back(request);
}

Request Tracer::shared_request(const abi::Site& site, const AccessRole& role, const Access& access) const {
  const uint32_t wavefronts = bank_wavefronts(access, sharing_of(site, role), hardware_.generation).count;
  Request request{site.statement, Kind::kShared, site.kind != abi::Site::Kind::kLoad,
                  static_cast<float>(wavefronts * hardware_.wavefront_cycles)};
  // A GPU transposes whole rows, where gridlock fetches elements.
  if (code_.opcodes[site.statement].is("wmma") && access.bytes < 4 && wavefronts == 1)
    request.cycles *= access.bytes / 4.0F;
  if (role.is_float_update) {
    const float tries = most_at_one_address(access, access.lanes);
    request.cycles = kCyclesOfASwap * request.cycles + kCyclesOfARetry * (tries - 1);
    request.more_latency = kLatencyOfATry * tries;
  }
  return request;
}

void Tracer::add_lines(WarpTrace& trace, Request& request, const Access& access) {
  for (const unsigned lane : EachLane{first_in_each_piece(access, std::countr_zero(kSectorBytes))})
    add_sector(trace, request, access.addresses[lane]);
  const double tags = (request.end_line - request.first_line) / kTagsInACycle;
  const double wavefronts = hardware_.l1_and_shared_bytes == 0 && hardware_.l2_bytes == 0
                                ? global_traffic(access, hardware_.generation).transactions
                                : bank_wavefronts(access, Sharing::kWords, hardware_.generation).count;
  // A copy's data passes through the banks only once, as it is written to shared memory.
  const bool is_copy = code_.operations[request.statement].action == Action::kCopy;
  request.cycles =
      is_copy ? tags : std::max({hardware_.least_l1_cycles, tags, wavefronts * hardware_.wavefront_cycles});
}

void Tracer::access(uint32_t warp, uint32_t number, abi::Space space, const Access& access) {
  if (warps_[warp].is_full) return;
  const abi::Site& site = code_.info.sites[number];
  const AccessRole& role = code_.roles[number];
  if (space == abi::Space::kShared) {
    add_request(warp, shared_request(site, role, access));
    return;
  }
  Request* request = add_request(warp, {site.statement, Kind::kGlobal, site.kind != abi::Site::Kind::kLoad});
  if (request == nullptr) return;
  if (role.is_constant || space == abi::Space::kParam) {
    request->kind = Kind::kConstant;
    request->cycles = std::popcount(first_in_each_piece(access, 0)) * hardware_.constant_cycles;
  } else if (space == abi::Space::kGlobal) {
    add_lines(warps_[warp].trace, *request, access);
    request->burst_bytes = std::popcount(first_in_each_piece(access, std::countr_zero(kBurstBytes))) * kBurstBytes;
  } else {
    // A line holds the same element of every lane.
    const uint64_t start = kLocalSpace + ((block_ * kWarpSize + warp) << kLocalWarpShift) % kLocalSpace;
    const uint32_t element = std::max(access.bytes, abi::kLocalWord);
    PerLane<uint64_t> addresses;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      addresses[lane] = start + (static_cast<uint32_t>(access.addresses[lane]) / element * kWarpSize + lane) * element;
    request->kind = Kind::kLocal;
    add_lines(warps_[warp].trace, *request, {addresses, access.lanes, access.bytes});
  }
}

// A service goes lane by lane or row by row, and all that it reaches in global memory is one request.
void Tracer::access_by_service(uint32_t warp, const engine::Accesses& accesses) {
  WarpTrace& trace = warps_[warp].trace;
  const uint32_t statement = code_.info.sites[accesses.site].statement;
  const bool goes_on = !warps_[warp].is_full && !trace.steps.empty() &&
                       trace.requests.size() > trace.steps.back().first_request &&
                       trace.requests.back().statement == statement && trace.requests.back().kind == Kind::kGlobal;
  Request* request = goes_on ? &trace.requests.back() : add_request(warp, {statement, Kind::kGlobal, accesses.writes});
  if (request == nullptr) return;
  const uint64_t start = accesses.address(first_lane(accesses.lanes));
  for (uint64_t at = start / kSectorBytes * kSectorBytes; at < start + accesses.bytes; at += kSectorBytes)
    add_sector(trace, *request, at);
  request->burst_bytes += accesses.bytes;
  request->cycles = std::max<float>(request->end_line - request->first_line, kWarpSize / kTagsInACycle);
}

uint32_t Tracer::channel_of(uint32_t key) {
  const auto [known, is_new] = channels_.try_emplace(key, signals_.size());
  if (is_new) signals_.push_back(0);
  return known->second;
}

void Tracer::call(uint32_t warp, uint32_t number, LaneMask lanes, const PerLane<uint64_t>* operands) {
  const abi::Site& site = code_.info.sites[number];
  const Opcode& opcode = code_.opcodes[site.statement];
  const bool is_copy = opcode.has("bulk") && opcode.has("mbarrier::complete_tx::bytes");
  if (!is_copy && !code_.info.services[site.service].starts_with("mbarrier")) return;
  Request* request = add_request(warp, {site.statement, Kind::kChannel});
  if (request == nullptr) return;
  request->channel = channel_of(operands[is_copy ? 1 : 0][first_lane(lanes)] % kBarrierKey);
  if (site.effect == abi::Effect::kPoll) {
    request->awaited = signals_[request->channel];
  } else {
    request->signal = signals_[request->channel]++;
  }
}

// The engine does not say which statement it is: the next such barrier in the warp's segment.
void Tracer::reach_barrier(uint32_t warp, uint32_t id) {
  const WarpTrace& trace = warps_[warp].trace;
  if (id >= abi::kBarriersPerBlock || trace.steps.empty()) return;
  const Segment& segment = code_.segments[trace.steps.back().segment];
  uint32_t statement =
      trace.requests.size() > trace.steps.back().first_request ? trace.requests.back().statement + 1 : segment.first;
  const auto is_barrier = [&] {
    return code_.operations[statement].action == Action::kSignal && !code_.opcodes[statement].is("mbarrier");
  };
  while (statement < segment.end && !is_barrier()) ++statement;
  Request* request = statement == segment.end ? nullptr : add_request(warp, {statement, Kind::kChannel});
  if (request == nullptr) return;
  request->channel = channel_of(kBarrierKey + id);
  request->signal = signals_[request->channel]++;
}

void Tracer::release_barrier(uint32_t id, uint32_t waiting) {
  const uint32_t channel = channel_of(kBarrierKey + id);
  for (const unsigned warp : EachLane{waiting}) {
    std::vector<Request>& requests = warps_[warp].trace.requests;
    if (warps_[warp].is_full || requests.empty()) continue;
    if (requests.back().kind == Kind::kChannel && requests.back().channel == channel)
      requests.back().awaited = signals_[channel];
  }
}

BlockTrace Tracer::finish(Stretches& stretches) && {
  BlockTrace block{.signals = std::move(signals_)};
  for (Warp& warp : warps_) {
    warp.trace.join_steps(code_, stretches);
    block.warps.push_back(std::move(warp.trace));
    block.traced_work += warp.work + kWorkOfAnExit;
  }
  return block;
}

}  // namespace gridlock::profile
