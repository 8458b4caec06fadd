// Operand 0 is the mbarrier's generic address. One CPU thread runs a whole cluster, so nothing here need be atomic.
#include "services/mbarrier.h"

#include <fmt/core.h>

#include <cstdlib>

#include "abi/barrier.h"
#include "abi/service_variants.h"
#include "services/access.h"
#include "services/family.h"

namespace gridlock::services {
namespace {

using abi::Mbarrier;
using abi::WarpCall;

constexpr int64_t kLargestCount = (1 << 20) - 1;

constexpr abi::Access ordered(abi::Order order) { return {abi::Space::kGeneric, order, abi::Scope::kCluster}; }

// One lane's use of an mbarrier.
class Use {
 public:
  Use(WarpCall& call, unsigned lane, uint64_t address) : call_(call), lane_(lane), address_(address) {
    if (address - abi::window(abi::Space::kShared) >= abi::kWindowBytes) {
      call.fault(lane, abi::Fault::kIllegalAddress, "uses an mbarrier that is not in shared memory");
    }
  }
  Use(WarpCall& call, unsigned lane) : Use(call, lane, call.values[0][lane]) {}

  [[nodiscard]] Mbarrier load(abi::Order order = abi::Order::kRelaxed) const {
    const auto state = read<Mbarrier>(call_, lane_, address_, ordered(order));
    if (state.valid == 0) misuse("uses an mbarrier that has not been initialised");
    return state;
  }

  // Starts the next phase if this one needs nothing more.
  void update(Mbarrier state) const {
    if (state.pending == 0 && state.bytes == 0) {
      ++state.phase;
      state.pending = state.expected;
    }
    store(state);
  }

  void store(Mbarrier state) const { write(call_, lane_, address_, state, ordered(abi::Order::kRelease)); }

  void add_bytes(int64_t bytes) const {
    Mbarrier state = load();
    const int64_t total = state.bytes + bytes;
    if (std::abs(total) > kLargestCount) {
      misuse(fmt::format("brings an mbarrier's count of bytes to {}; the limit is {}", total, kLargestCount));
    }
    state.bytes = total;
    update(state);
  }

  [[noreturn]] void misuse(const std::string& text) const { call_.fault(lane_, abi::Fault::kBarrierMisuse, text); }

 private:
  WarpCall& call_;
  unsigned lane_;
  uint64_t address_;
};

void init(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Use barrier(call, lane);
    const uint64_t count = call.values[1][lane];
    if (count > kLargestCount) {
      barrier.misuse(fmt::format("initialises an mbarrier for {} arrivals; the limit is {}", count, kLargestCount));
    }
    barrier.store({.valid = 1, .expected = count, .pending = count});
  }
}

void invalidate(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) Use(call, lane).store({});
}

// count -> the state before
void arrive(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Use barrier(call, lane);
    const uint64_t count = call.values[1][lane];
    Mbarrier state = barrier.load();
    call.values[0][lane] = std::bit_cast<uint64_t>(state);
    if (count > state.pending) {
      barrier.misuse(fmt::format("counts {} arrivals at an mbarrier that expects only {} more in this phase", count,
                                 uint64_t{state.pending}));
    }
    state.pending -= count;
    if ((call.variant & abi::kArriveAndDrop) != 0) state.expected -= count;
    if ((call.variant & abi::kArriveWithoutCompleting) != 0 && state.pending == 0 && state.bytes == 0) {
      barrier.misuse("completes an mbarrier's phase with an arrival that is marked .noComplete");
    }
    barrier.update(state);
  }
}

void expect(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) Use(call, lane).add_bytes(call.values[1][lane]);
}

void complete(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes})
    complete_bytes(call, lane, call.values[0][lane], call.values[1][lane]);
}

// Like the hardware, a test sees only whether the phase is odd or even.
template <uint64_t (*kPhaseOf)(uint64_t operand)>
void test(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Mbarrier state = Use(call, lane).load(abi::Order::kAcquire);
    call.values[0][lane] = (state.phase ^ kPhaseOf(call.values[1][lane])) & 1;
  }
}

uint64_t phase_of_state(uint64_t state) { return std::bit_cast<Mbarrier>(state).phase; }
uint64_t phase_of_parity(uint64_t parity) { return parity; }

void pending_count(WarpCall& call) {
  for (uint64_t& state : call.values[0]) state = std::bit_cast<Mbarrier>(state).pending;
}

constexpr NamedService kServices[] = {
    {"mbarrier.init", init},
    {"mbarrier.inval", invalidate},
    {"mbarrier.arrive", arrive},
    {"mbarrier.expect_tx", expect},
    {"mbarrier.complete_tx", complete},
    {"mbarrier.test", test<phase_of_state>},
    {"mbarrier.test_parity", test<phase_of_parity>},
    {"mbarrier.pending_count", pending_count},
};

}  // namespace

void complete_bytes(WarpCall& call, unsigned lane, uint64_t address, uint64_t bytes) {
  Use(call, lane, address).add_bytes(-static_cast<int64_t>(bytes));
}

Family mbarrier_services() { return kServices; }

}  // namespace gridlock::services
