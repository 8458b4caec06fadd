#include "hang/host_threads.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/files.h"
#include "support/process.h"
#include "support/signals.h"
#include "support/text.h"

// Null unless the program is Python.
extern "C" __attribute__((weak, visibility("default"))) int Py_IsInitialized();

namespace gridlock::hang {
namespace {

using namespace std::chrono_literals;

// A thread that only another could wake must have slept this long, so that all were asleep at one time.
constexpr auto kSettled = 10ms;
// One that wakes by itself is given this long to call CUDA,
constexpr auto kGrace = 500ms;
// and a plain sleep, or a timed wait, of no more than these seconds is waited out.
constexpr time_t kLongestSleepWaitedOut = 10;
constexpr time_t kLongestWaitWaitedOut = 2;

// Python makes a delayed action (threading.Timer) with a timed wait.
time_t longest_wait_waited_out() {
  return &Py_IsInitialized != nullptr ? kLongestSleepWaitedOut : kLongestWaitWaitedOut;
}

std::string task_file(pid_t id, std::string_view name) {
  return try_read_file(fmt::format("/proc/self/task/{}/{}", id, name)).value_or("");
}

// The system call in which a thread sleeps.
struct Sleep {
  long number = -1;  // -1: it is running
  std::array<uint64_t, 4> arguments{};

  explicit Sleep(pid_t id) {
    std::istringstream line(task_file(id, "syscall"));
    if (!(line >> number)) number = -1;
    for (uint64_t& argument : arguments) line >> std::hex >> argument;
  }

  // A mutex, a condition variable, a barrier or a join, with no timeout.
  [[nodiscard]] bool needs_another_thread() const {
    const uint64_t command = arguments[1] & FUTEX_CMD_MASK;
    const bool joins = std::filesystem::exists(fmt::format("/proc/self/task/{}", static_cast<uint32_t>(arguments[2])));
    return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && arguments[3] == 0 &&
           ((arguments[1] & FUTEX_PRIVATE_FLAG) != 0 || joins);
  }

  // A plain sleep is most often the start of a delayed action, and a long wait for a condition that of an idle timer.
  [[nodiscard]] bool ends_soon() const {
    const bool on_futex = number == SYS_futex;
    timespec end{};
    const iovec into{&end, sizeof end};
    const iovec from{reinterpret_cast<void*>(arguments[on_futex ? 3 : 2]), sizeof end};
    if ((!on_futex && number != SYS_clock_nanosleep) || process_vm_readv(getpid(), &into, 1, &from, 1, 0) < 0)
      return false;
    const bool absolute =
        on_futex ? (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET : (arguments[1] & TIMER_ABSTIME) != 0;
    const clockid_t futex_clock = (arguments[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    timespec now{};
    if (absolute) clock_gettime(on_futex ? futex_clock : static_cast<clockid_t>(arguments[0]), &now);
    return end.tv_sec - now.tv_sec <= (on_futex ? longest_wait_waited_out() : kLongestSleepWaitedOut);
  }
};

uint64_t cpu_nanoseconds(pid_t id) {
  timespec used{};
  clock_gettime(static_cast<clockid_t>(~static_cast<unsigned>(id) << 3 | 6), &used);  // Linux's clock for one thread
  return used.tv_sec * 1'000'000'000 + used.tv_nsec;
}

bool has_alarm_handler_due() {
  itimerval timer{};
  struct sigaction action{};
  getitimer(ITIMER_REAL, &timer);
  sigaction(SIGALRM, nullptr, &action);
  const bool handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  return (timerisset(&timer.it_value) && handled) || !try_read_file("/proc/self/timers").value_or("").empty();
}

}  // namespace

HostWatch::Verdict HostWatch::judge(pid_t id, bool host_visible) {
  const Clock::time_point now = Clock::now();
  const uint64_t cpu = cpu_nanoseconds(id);
  Thread& thread = threads_.try_emplace(id, Thread{now, now, now, cpu, cpu}).first->second;
  if (std::exchange(thread.cpu_nanoseconds, cpu) != cpu) thread.last_ran = now;
  const Sleep sleep(id);
  if (sleep.number < 0 || sleep.arguments[0] == reinterpret_cast<uint64_t>(engine_mutex)) return Verdict::kMayAct;
  if (sleep.needs_another_thread()) return now - thread.last_ran >= kSettled ? Verdict::kCannotAct : Verdict::kMayAct;

  if (host_visible || context_.host_threads().callers().contains(id)) return Verdict::kMayAct;
  const Clock::duration watched = now - thread.first_seen;
  const bool works = std::chrono::nanoseconds(cpu - thread.first_cpu_nanoseconds) > watched / 20;
  // A thread that has only just been started is first seen on its way to that sleep.
  const bool is_first_sleep = thread.last_ran - thread.first_seen < kGrace;
  if (is_first_sleep && sleep.ends_soon()) thread.grace_from = now;
  return now - thread.grace_from < kGrace || works ? Verdict::kMayAct : Verdict::kAssumedIdle;
}

HostWatch::Opinion HostWatch::opinion(bool host_visible) {
  if (context_.callbacks().busy()) return {"a stream callback is running"};
  if (host_visible && has_alarm_handler_due())
    return {"a timer's signal handler may yet write what the kernel waits for"};
  const auto& blocked = context_.host_threads().blocked();
  if (blocked.empty()) return {"no host thread is blocked in a CUDA call, so the program may yet give up or step in"};
  Opinion opinion;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t id = whole_number<pid_t>(entry.path().filename().native()).value_or(0);
    const auto waits = [&](const device::BlockedCall* call) { return call->thread == id && !call->released(); };
    if (std::ranges::any_of(blocked, waits) || trimmed(task_file(id, "comm")) == kOwnThreadName) continue;
    const Verdict verdict = judge(id, host_visible);
    if (verdict == Verdict::kAssumedIdle) ++opinion.assumed_idle;
    if (verdict == Verdict::kMayAct) opinion.helper = "another host thread may yet write what the kernel waits for";
  }
  // Asked last, since a thread that was found asleep for good may only just have started it.
  if (is_running_a_tool()) opinion.helper = "a kernel is being compiled";
  return opinion;
}

bool is_shared_with_other_processes(uint64_t address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    uint64_t begin = 0;
    uint64_t end = 0;
    char dash = 0;
    std::string permissions;
    fields >> std::hex >> begin >> dash >> end >> permissions;
    if (address >= begin && address < end) return permissions.ends_with('s');
  }
  return false;
}

}  // namespace gridlock::hang
