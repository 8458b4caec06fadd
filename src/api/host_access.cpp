#include "api/host_access.h"

#include <fmt/format.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "binary/symbols.h"
#include "support/signals.h"

namespace gridlock::api {
namespace {

constexpr greg_t kWriteFault = 2;  // a bit of the CPU's error code

const memory::AddressSpace* watched_memory = nullptr;
report::Sink* findings = nullptr;
struct sigaction programs_action;

report::Finding finding_for(uint64_t address, bool writes, std::span<const void* const> stack) {
  const binary::HostPlace place = binary::host_place(stack);
  report::Finding finding{.cause = report::Cause::kHostAccess,
                          .message = fmt::format("the host {} device memory: {}", writes ? "writes" : "reads",
                                                 watched_memory->describe(address)),
                          .help = {"only kernels can use a device pointer: copy the data with cudaMemcpy, or allocate "
                                   "it with cudaMallocManaged"}};
  if (place.where.file.empty()) {
    finding.facts.push_back({"host code", place.text()});
  } else {
    finding.labels.push_back({place.where, "this is a segmentation fault with a real GPU too"});
  }
  return finding;
}

// The faulting instruction as a return address, and then its callers.
std::vector<const void*> stack_at(const mcontext_t& machine) {
  const auto* instruction = reinterpret_cast<const char*>(machine.gregs[REG_RIP]);
  std::vector<const void*> stack = binary::call_stack();
  stack.erase(stack.begin(), std::ranges::find(stack, instruction));
  if (stack.empty()) stack.emplace_back();
  stack.front() = instruction + 1;
  return stack;
}

void pass_on(int signal, siginfo_t* info, void* context) {
  if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
    sigaction(signal, &programs_action, nullptr);
    if (info->si_code <= 0) raise(signal);  // a fault comes again by itself, but not a signal that was sent
  } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(signal, info, context);
  } else {
    programs_action.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t* info, void* context) {
  static std::atomic_flag reported;
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  if (info->si_code > 0 && watched_memory->is_device_address(address) && !reported.test_and_set()) {
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
    const std::vector<const void*> stack = stack_at(machine);
    const bool writes = (machine.gregs[REG_ERR] & kWriteFault) != 0;
    // On a thread of its own, since this one may be on the program's small signal stack.
    thread_without_signals([&] { findings->finding(finding_for(address, writes, stack)); }).join();
  }
  pass_on(signal, info, context);
}

}  // namespace

void report_host_accesses(const memory::AddressSpace& memory, report::Sink& sink) {
  watched_memory = &memory;
  findings = &sink;
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &programs_action);
}

}  // namespace gridlock::api
