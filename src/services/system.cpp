// What the driver gives a kernel: output, a heap, clocks, and ways to fail.
#include <fmt/core.h>

#include <algorithm>

#include "services/family.h"
#include "services/printf.h"

namespace gridlock::services {
namespace {

using abi::Fault;
using abi::WarpCall;

constexpr uint64_t kLongestSleep = 1'000'000;  // nanoseconds

template <Fault kFault>
void end_kernel(WarpCall& call) {
  call.fault(first_lane(call.lanes), kFault, "");
}

// condition, file, line, function, block x y z, thread x y z
void fail_assertion(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const auto number = [&](size_t operand) { return call.values[operand][lane]; };
    const auto text = [&](size_t operand) {
      return number(operand) == 0 ? "" : read_string(call, lane, number(operand));
    };
    call.print(
        WarpCall::Stream::kError,
        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", text(1), number(2),
                    text(3), number(4), number(5), number(6), number(7), number(8), number(9), text(0)));
  }
  end_kernel<Fault::kAssert>(call);
}

void overflow_stack(WarpCall& call) {
  call.fault(first_lane(call.lanes), Fault::kStackOverflow, "overflows its stack, whose size cudaLimitStackSize sets");
}

// pointer
void fail_call(WarpCall& call) {
  const unsigned lane = first_lane(call.lanes);
  call.fault(
      lane, Fault::kIllegalAddress,
      fmt::format("calls {:#x}, which is not a device function that takes these arguments", call.values[0][lane]));
}

// bytes, alignment
void allocate(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes})
    call.values[0][lane] = call.allocate(call.values[0][lane], call.values[1][lane]);
}

void release(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    if (call.values[0][lane] != 0) call.free(lane, call.values[0][lane]);
  }
}

void sleep(WarpCall& call) {
  uint64_t longest = 0;
  for (const unsigned lane : EachLane{call.lanes}) longest = std::max(longest, call.values[0][lane]);
  call.sleep(std::min(longest, kLongestSleep));
}

constexpr NamedService kServices[] = {
    {"printf", print_formatted},
    {"assert", fail_assertion},
    {"trap", end_kernel<Fault::kTrap>},
    {"stack_overflow", overflow_stack},
    {"bad_call", fail_call},
    {"malloc", allocate},
    {"free", release},
    {"nanosleep", sleep},
    {"clock", [](WarpCall& call) { call.values[0].fill(call.clock_ticks()); }},
    {"globaltimer", [](WarpCall& call) { call.values[0].fill(call.clock_nanoseconds()); }},
};

}  // namespace

Family system_services() { return kServices; }

}  // namespace gridlock::services
