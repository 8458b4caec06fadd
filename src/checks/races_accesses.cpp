// A kernel's accesses, and the synchronisation that goes through memory.
#include <algorithm>
#include <cstring>

#include "checks/races.h"
#include "checks/shared_places.h"
#include "checks/vectors.h"
#include "engine/shared_names.h"
#include "support/vectorised.h"

namespace gridlock::checks {
namespace {

using abi::Order;
using abi::Space;

// Of the services that copy in bulk.
constexpr size_t kMbarrierOperand = 1;
constexpr uint64_t kGridBarrierOffset = 4;

Record record_of(const BlockOrder& order, uint32_t warp, const engine::Accesses& accesses, uint16_t actor,
                 bool strong) {
  return {order.task().number,        order.index(),         order.now(), accesses.site,  actor,
          static_cast<uint8_t>(warp), accesses.access.scope, strong,      accesses.writes};
}

GRIDLOCK_VECTORISED void narrow(const PerLane<uint64_t>& from, unsigned shift, PerLane<uint16_t>& into) {
  const auto shifted = Vector<uint64_t>::from(from.data()).raw >> shift;
  Vector<uint16_t>{__builtin_convertvector(shifted, Vector<uint16_t>::Raw)}.store(kAllLanes, into.data());
}

bool try_to_log(ClusterState& state, uint32_t warp, const engine::Accesses& accesses) {
  const bool is_plain_read = !accesses.writes && accesses.access.order == Order::kWeak && accesses.rows != nullptr;
  if (!is_plain_read || !state.shared.empty() || state.blocks.size() > 1 || state.unjudged.is_full()) return false;
  if (!ReadLog::can_hold(accesses.bytes, state.shared_end)) return false;
  ReadLog::Read& read = state.unjudged.add();
  read.site = accesses.site;
  read.time = state.blocks[0].now();
  read.warp = warp;
  read.bytes = accesses.bytes;
  read.lanes = accesses.lanes;
  narrow(accesses.addresses, ReadLog::low_zeros(accesses.bytes), read.addresses);
  return true;
}

}  // namespace

// One event.
class Races::Touch final : ConflictHandler {
 public:
  Touch(Races& races, ClusterState& state, const engine::Block& block, uint32_t warp, const engine::Accesses& accesses)
      : races_(races),
        state_(state),
        block_(block),
        order_(state.blocks[rank_of(block)]),
        warp_(warp),
        accesses_(accesses),
        role_((*state.roles)[accesses.site]),
        is_shared_(accesses.access.space == Space::kShared),
        by_service_(accesses.rows == nullptr) {}

  [[gnu::always_inline]] void run() {
    if (accesses_.access.order == Order::kWeak) return compare(false, actor());
    synchronise();
  }

 private:
  // An acquire is ordered after what it acquires, and a release is part of what it publishes.
  [[gnu::noinline]] void synchronise() {
    const bool on_mbarrier = by_service_ && !(accesses_.reads && accesses_.writes);
    if (!on_mbarrier && accesses_.reads) read_flags();
    compare(role_ != Role::kMbarrierInit, on_mbarrier ? uint16_t{kThreads} : actor());
    if (on_mbarrier) return use_mbarrier(first_lane(accesses_.lanes));
    if (accesses_.writes && !by_service_) write_flags();
  }

  [[nodiscard]] uint64_t place(unsigned lane) const {
    return is_shared_ ? place_in_cluster(block_, accesses_.address(lane)) : accesses_.address(lane);
  }

  [[nodiscard]] uint16_t actor() const {
    if (role_ == Role::kCopy) return kCopies;
    if (role_ == Role::kBulkCopy) return accesses_.writes ? kBulkWrites : kBulkReads;
    return role_ == Role::kSignallingCopy ? state_.signalled[first_lane(accesses_.lanes)] : uint16_t{kThreads};
  }

  [[gnu::always_inline]] Visit visit_to(History& history, const Record& record) {
    return {races_.timeline_, order_.task(), &order_, history, history.add(record), *this};
  }

  [[gnu::noinline]] void judge_logged_reads() {
    for (const ReadLog::Read& read : state_.unjudged.reads()) {
      PerLane<uint64_t> addresses;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        addresses[lane] = uint64_t{read.addresses[lane]} << ReadLog::low_zeros(read.bytes);
      const Record record{order_.task().number, order_.index(), read.time, read.site, kThreads, read.warp};
      compare_lanes(visit_to(state_.shared, record), addresses, ~uint64_t{0}, read.bytes, read.lanes);
    }
    state_.unjudged.clear();
  }

  [[gnu::always_inline]] void compare(bool strong, uint16_t actor) {
    state_.has_copied |= actor != kThreads;
    if (is_shared_ && !state_.unjudged.reads().empty()) judge_logged_reads();
    const Visit visit =
        visit_to(is_shared_ ? state_.shared : races_.global_, record_of(order_, warp_, accesses_, actor, strong));
    const unsigned first = first_lane(accesses_.lanes);
    if (by_service_) return compare_stretch(visit, place(first), accesses_.bytes, first);
    if (is_shared_ && state_.blocks.size() > 1) return compare_in_cluster(visit);
    const uint64_t mask = is_shared_ ? low_bits(abi::kSharedRankShift) : ~uint64_t{0};
    const bool plain_words = !strong && actor == kThreads && accesses_.bytes == History::kWordBytes;
    if (plain_words && try_plain_words(visit, accesses_.addresses, mask, accesses_.lanes)) return;
    compare_lanes(visit, accesses_.addresses, mask, accesses_.bytes, accesses_.lanes);
  }

  [[gnu::noinline]] void compare_in_cluster(const Visit& visit) const {
    PerLane<uint64_t> places;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) places[lane] = place(lane);
    compare_lanes(visit, places, ~uint64_t{0}, accesses_.bytes, accesses_.lanes);
  }

  [[nodiscard]] Flags& flags() const { return is_shared_ ? state_.flags : races_.flags_; }

  [[nodiscard]] Flags::Party party(unsigned lane) const {
    const Task& task = order_.task();
    return {{task.first_block + order_.index(), task.first_block + state_.blocks[0].index(), task.device, 0},
            warp_ * kWarpSize + lane,
            accesses_.access.scope};
  }

  void see(unsigned lane, const ByScope& clocks) {
    if (std::ranges::all_of(clocks, &Clock::empty)) return;
    View view;
    if (acquires(accesses_.access.order)) {
      for (const Clock& clock : clocks) view.known.join(clock);
    } else {
      view.seen = clocks;
    }
    order_.take(warp_, lane_bit(lane), view);
  }

  // The word of grid.sync() flips its top bit as each phase ends. A block that is slow to look must not learn from
  // those that have arrived at the next, so odd and even phases have a flag each, beyond the workspace.
  [[nodiscard]] uint64_t flag_of(unsigned lane) const {
    const uint64_t workspace = block_.grid().launch.workspace;
    if (is_shared_ || workspace == 0 || place(lane) != workspace + kGridBarrierOffset) return place(lane);
    const bool is_odd = std::to_integer<int8_t>(storage_of(lane)[sizeof(uint32_t) - 1]) < 0;
    return place(lane) + (is_odd == accesses_.writes ? 1 : 2) * sizeof(uint32_t);
  }

  void read_flag(unsigned lane) { see(lane, flags().read(flag_of(lane), accesses_.bytes, party(lane))); }

  void read_flags() {
    for (const unsigned lane : EachLane{flags().empty() ? 0 : accesses_.lanes}) read_flag(lane);
  }

  void write_flags() {
    if (flags().empty() && !order_.has_views() && !releases(accesses_.access.order)) return;
    for (const unsigned lane : EachLane{accesses_.lanes}) {
      // A lane's update sees those of the lanes before it.
      if (accesses_.reads && lane != first_lane(accesses_.lanes)) read_flag(lane);
      const ByScope clocks = order_.published(warp_, lane, accesses_.access.order);
      flags().write(flag_of(lane), accesses_.bytes, party(lane), clocks, accesses_.reads);
      if (!is_shared_ && !clocks.back().empty() && accesses_.access.scope == abi::Scope::kSystem)
        tell_host(lane, clocks.back());
    }
  }

  // The host's own reads cannot be watched, so it is taken to see every flag that it can.
  void tell_host(unsigned lane, const Clock& clock) {
    const auto region = races_.memory_.resolve(place(lane));
    if (region && region->host_visible) races_.timeline_.tell_host(clock);
  }

  void use_mbarrier(unsigned lane) {
    ClusterState::Phases& barrier = state_.mbarriers[place(lane)];
    if (!accesses_.writes) {
      if (acquires(accesses_.access.order)) order_.take(warp_, lane_bit(lane), barrier.completed);
      return;
    }
    if (role_ == Role::kMbarrierInit) {
      barrier = {};
      return;
    }
    if (role_ == Role::kArriveAfterCopies) {
      barrier.gathering.known.join(order_.completion(warp_, lane, kCopies));
    } else {
      barrier.gathering.join(order_.share(warp_, lane_bit(lane)));
    }
    if (role_ == Role::kSignallingCopy) barrier.gathering.known.join(order_.completion(warp_, lane, actor()));
    abi::Mbarrier after;
    std::memcpy(&after, accesses_.data, sizeof after);
    if (std::exchange(barrier.number, unsigned{after.phase}) != after.phase) barrier.complete();
  }

  [[nodiscard]] const std::byte* storage_of(unsigned lane) const {
    const uint64_t at = place(lane);
    if (is_shared_)
      return block_.cluster().blocks()[at >> abi::kSharedRankShift].shared() + (at & low_bits(abi::kSharedRankShift));
    const auto region = races_.memory_.resolve(at);
    return region ? region->storage + (at - region->address) : nullptr;
  }

  [[nodiscard]] bool writes_same_value(const Conflict& conflict) const {
    if (!conflict.earlier.writes || accesses_.reads) return false;
    const std::byte* present = conflict.simultaneous ? nullptr : storage_of(conflict.later_lane);
    if (!conflict.simultaneous && present == nullptr) return false;
    for (uint32_t offset = 0; offset < accesses_.bytes; ++offset) {
      const std::byte other = present == nullptr ? accesses_.stored(conflict.earlier_lane, offset) : present[offset];
      if (other != accesses_.stored(conflict.later_lane, offset)) return false;
    }
    return true;
  }

  // A copy may set the flag that a running kernel polls, after the copies of the data.
  void see_copy(unsigned lane, const Task& copy) {
    ByScope clocks;
    Clock& clock = clocks[std::min(static_cast<size_t>(accesses_.access.scope), static_cast<size_t>(abi::Scope::kGpu))];
    clock = copy.known;
    clock.raise(agent_of_stream(copy.stream), copy.count);
    if (accesses_.reads) see(lane, clocks);
  }

  void handle(const Conflict& conflict) override {
    const Task& theirs = races_.timeline_.task(conflict.earlier.task);
    if (conflict.later.strong && !theirs.program) return see_copy(conflict.later_lane, theirs);
    const uint64_t address = accesses_.address(conflict.later_lane) + (conflict.address - place(conflict.later_lane));
    if (is_shared_ && is_reserved(conflict.address)) return;
    races_.log_.add(conflict, writes_same_value(conflict), [this, address] {
      return is_shared_ ? engine::describe_shared(block_.grid(), address) : races_.memory_.describe(address);
    });
  }

  Races& races_;
  ClusterState& state_;
  const engine::Block& block_;
  BlockOrder& order_;
  uint32_t warp_;
  const engine::Accesses& accesses_;
  Role role_;
  bool is_shared_;
  bool by_service_;
};

void Races::calling(const engine::Block& block, uint32_t /*warp*/, uint32_t site, LaneMask lanes,
                    const PerLane<uint64_t>* operands) {
  ClusterState* state = state_of(block.cluster());
  if (state == nullptr || (*state->roles)[site] != Role::kSignallingCopy) return;
  for (const unsigned lane : EachLane{lanes})
    state->signalled[lane] =
        kFirstMbarrier + operands[kMbarrierOperand][lane] / sizeof(abi::Mbarrier) % kMbarrierActors;
}

void Races::touching(const engine::Block& block, uint32_t warp, const engine::Accesses& accesses) {
  if (accesses.access.space != Space::kGlobal && accesses.access.space != Space::kShared) return;
  ClusterState* state = state_of(block.cluster());
  if (state == nullptr || (accesses.access.space == Space::kShared && try_to_log(*state, warp, accesses))) return;
  Touch(*this, *state, block, warp, accesses).run();
}

}  // namespace gridlock::checks
