#include "api/host_access.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

#include "api/fault_context.h"
#include "binary/symbols.h"
#include "support/signals.h"

namespace gridlock::api {
namespace {

// The program's handler may call the one that it replaced, or put it back later. So each handler that is wrapped gets a
// wrapper of its own.
constexpr size_t kMostWrapped = 16;

const memory::AddressSpace* watched_memory = nullptr;
report::Sink* findings = nullptr;
std::array<struct sigaction, kMostWrapped> wrapped;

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
std::vector<const void*> stack_at(const char* instruction) {
  std::vector<const void*> stack = binary::call_stack();
  stack.erase(stack.begin(), std::ranges::find(stack, instruction));
  if (stack.empty()) stack.emplace_back();
  stack.front() = instruction + 1;
  return stack;
}

void pass_on(const struct sigaction& programs_action, int signal, siginfo_t* info, void* context) {
  if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
    sigaction(signal, &programs_action, nullptr);
    if (info->si_code <= 0) raise(signal);  // a fault comes again by itself, but not a signal that was sent
  } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(signal, info, context);
  } else {
    programs_action.sa_handler(signal);
  }
}

void report_fault(const siginfo_t* info, const void* context) {
  static std::atomic_flag reported;
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  if (info->si_code > 0 && watched_memory->is_device_address(address) && !reported.test_and_set()) {
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
    const std::vector<const void*> stack = stack_at(faulting_instruction(machine));
    const bool writes = is_write_fault(machine);
    // On a thread of its own, since this one may be on the program's small signal stack.
    thread_without_signals([&] { findings->finding(finding_for(address, writes, stack)); }).join();
  }
}

template <size_t kIndex>
void on_fault(int signal, siginfo_t* info, void* context) {
  report_fault(info, context);
  pass_on(wrapped[kIndex], signal, info, context);
}

constexpr auto kWrappers = []<size_t... kIndices>(std::index_sequence<kIndices...>) {
  return std::array{on_fault<kIndices>...};
}(std::make_index_sequence<kMostWrapped>());

}  // namespace

void report_host_accesses(const memory::AddressSpace& memory, report::Sink& sink) {
  watched_memory = &memory;
  findings = &sink;
  wrap_fault_handler();
}

void wrap_fault_handler() {
  static std::mutex mutex;
  static size_t used = 0;
  const std::scoped_lock lock(mutex);
  struct sigaction action = {};
  sigaction(SIGSEGV, nullptr, &action);
  if (std::ranges::count(kWrappers, action.sa_sigaction) > 0) return;
  const size_t index = std::ranges::find(wrapped.begin(), wrapped.begin() + used, action.sa_handler,
                                         [](const auto& known) { return known.sa_handler; }) -
                       wrapped.begin();
  if (index == kMostWrapped) return;
  used = std::max(used, index + 1);
  wrapped[index] = action;
  action.sa_sigaction = kWrappers[index];
  action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace gridlock::api
