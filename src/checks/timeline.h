#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "checks/clock.h"
#include "device/stream.h"

namespace gridlock::checks {

constexpr Clock::Agent agent_of_stream(uint64_t stream) { return uint64_t{1} << 63 | stream; }

// A launch, a copy or a memset that has started.
struct Task {
  uint32_t number = 0;  // in its Timeline
  uint64_t stream = 0;
  uint32_t count = 0;  // of the stream's operations, up to and including it
  unsigned device = 0;
  device::HostCall call;
  Clock known;                               // what is over before it starts
  bool follows_all = false;                  // that is every task that started earlier
  bool has_company = false;                  // some other task may have run beside it
  std::shared_ptr<engine::Program> program;  // null unless it is a launch
  Dim3 grid;
  Dim3 cluster;
  uint64_t first_block = 0;  // blocks are numbered over all launches

  [[nodiscard]] bool is_over_in(const Clock& clock) const { return clock.time_of(agent_of_stream(stream)) >= count; }
  [[nodiscard]] Dim3 cluster_of(uint32_t block) const {
    const Dim3 place = grid.place_of(block);
    return {place.x / cluster.x, place.y / cluster.y, place.z / cluster.z};
  }
};

// The order that streams, events and the host's waits promise, which is less than the order in which work ran.
// What one host thread knows, all are taken to know.
class Timeline {
 public:
  void issue(const device::Operation& operation);
  // Null unless it is a launch or a transfer.
  Task* start(const device::Operation& operation);
  void finish(const device::Operation& operation);
  [[nodiscard]] Task* running(uint64_t serial) const;
  [[nodiscard]] const Task& task(uint32_t number) const { return tasks_[number]; }

  // No other waits to start.
  [[nodiscard]] bool is_last_issued(const Task& task) const;

  // What a task has found out from one beside it, those after it know too.
  void learn(const Task& task, const Clock& clock) { lines_[task.stream].learned.join(clock); }
  void tell_host(const Clock& clock) { host_.join(clock); }
  void host_passed(uint64_t stream, uint64_t count);
  void host_synchronised(const device::Stream& stream);
  void host_synchronised(device::TenantId tenant);

  // If the host knows that every task is over, none can race with anything to come: forgets them, and returns true.
  bool settle();

 private:
  struct Line {
    device::TenantId tenant = 0;
    device::Stream::Kind kind = device::Stream::Kind::kGraphBranch;
    std::map<uint64_t, Clock> known;  // from each count on, of other streams
    Clock learned;
    uint64_t issued = 0;
    uint64_t finished = 0;
    uint64_t last_task_issued = 0;
    uint64_t last_task_started = 0;

    [[nodiscard]] bool waits_for_each_other(const device::Stream& stream) const;
  };

  [[nodiscard]] Clock after(uint64_t stream, uint64_t count) const;

  std::map<uint64_t, Line> lines_;  // by stream
  Clock host_;
  std::deque<Task> tasks_;
  std::unordered_map<uint64_t, Task*> running_;  // by the operation's serial
  uint64_t blocks_ = 0;
};

}  // namespace gridlock::checks
