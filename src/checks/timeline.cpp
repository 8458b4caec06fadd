#include "checks/timeline.h"

#include <algorithm>
#include <utility>

namespace gridlock::checks {
namespace {

using device::Hold;
using Kind = device::Stream::Kind;

// The other holds are accidents of the driver, on which no program may rely.
bool is_promised(Hold hold) {
  return hold == Hold::kStreamOrder || hold == Hold::kLegacyStream || hold == Hold::kEvent || hold == Hold::kGraphEdge;
}

bool is_task(const device::Work& work) {
  return std::holds_alternative<engine::Launch>(work) || std::holds_alternative<device::Transfer>(work);
}

}  // namespace

bool Timeline::Line::waits_for_each_other(const device::Stream& stream) const {
  return tenant == stream.tenant && device::wait_for_each_other(kind, stream.kind);
}

Clock Timeline::after(uint64_t stream, uint64_t count) const {
  const auto line = lines_.find(stream);
  if (line == lines_.end()) return {};
  const auto next = line->second.known.upper_bound(count);
  if (next == line->second.known.begin()) return {};
  Clock clock = std::prev(next)->second;
  clock.join(line->second.learned);
  clock.raise(agent_of_stream(stream), count);
  return clock;
}

void Timeline::issue(const device::Operation& operation) {
  const device::Stream& stream = *operation.stream;
  Line& line = lines_[stream.id];
  line.tenant = stream.tenant;
  line.kind = stream.kind;
  line.issued = stream.issued();
  if (is_task(operation.work)) line.last_task_issued = line.issued;

  Clock known = line.known.empty() ? Clock() : line.known.rbegin()->second;
  known.join(host_);
  // A child grid is taken to follow all of its parent, which is more than CUDA promises.
  if (const auto parent = lines_.find(stream.parent); parent != lines_.end())
    known.join(after(stream.parent, parent->second.last_task_started));
  for (const auto& [mark, hold] : operation.after) {
    if (mark.stream != nullptr && is_promised(hold)) known.join(after(mark.stream->id, mark.count));
  }
  for (const auto& [id, other] : lines_) {
    if (other.waits_for_each_other(stream)) known.join(after(id, other.issued));
  }
  if (line.known.empty() || !known.is(line.known.rbegin()->second)) line.known[line.issued] = known;
}

Task* Timeline::start(const device::Operation& operation) {
  const device::Stream& stream = *operation.stream;
  const uint64_t count = stream.finished + 1;
  // A host function may tell the program's threads how far its stream has come.
  if (std::holds_alternative<device::Callback>(operation.work)) host_passed(stream.id, count);
  // Which children a grid's stream waits for is known only now.
  for (const auto& [mark, hold] : operation.after) {
    if (mark.stream != nullptr && mark.stream->parent != 0)
      lines_[stream.id].learned.join(after(mark.stream->id, mark.count));
  }
  if (!is_task(operation.work)) return nullptr;

  Task task{static_cast<uint32_t>(tasks_.size()), stream.id, static_cast<uint32_t>(count), stream.device,
            operation.call};
  Line& line = lines_[stream.id];
  task.known = line.learned;
  task.known.join(std::prev(line.known.upper_bound(count))->second);
  task.known.raise(agent_of_stream(stream.id), count - 1);
  task.follows_all = std::ranges::all_of(lines_, [&](const auto& other) {
    return task.known.time_of(agent_of_stream(other.first)) >= other.second.last_task_started;
  });
  task.has_company = !task.follows_all;
  for (const auto& [serial, other] : running_) other->has_company = true;
  line.last_task_started = count;
  if (const auto* launch = std::get_if<engine::Launch>(&operation.work)) {
    task.program = launch->program;
    task.grid = launch->grid;
    task.cluster = launch->cluster.value_or(Dim3{});
    task.first_block = std::exchange(blocks_, blocks_ + launch->grid.volume());
  }
  return running_[operation.serial] = &tasks_.emplace_back(std::move(task));
}

void Timeline::finish(const device::Operation& operation) {
  running_.erase(operation.serial);
  if (const auto line = lines_.find(operation.stream->id); line != lines_.end())
    line->second.finished = operation.stream->finished + 1;
}

Task* Timeline::running(uint64_t serial) const {
  const auto found = running_.find(serial);
  return found == running_.end() ? nullptr : found->second;
}

bool Timeline::is_last_issued(const Task& task) const {
  return std::ranges::all_of(lines_, [&](const auto& line) {
    return line.second.last_task_issued <= (line.first == task.stream ? task.count : line.second.last_task_started);
  });
}

void Timeline::host_passed(uint64_t stream, uint64_t count) { host_.join(after(stream, count)); }

void Timeline::host_synchronised(const device::Stream& stream) {
  for (const auto& [id, line] : lines_) {
    if (id == stream.id || line.waits_for_each_other(stream)) host_passed(id, line.finished);
  }
}

void Timeline::host_synchronised(device::TenantId tenant) {
  for (const auto& [id, line] : lines_) {
    if (line.tenant == tenant) host_passed(id, line.finished);
  }
}

bool Timeline::settle() {
  const auto is_over = [&](const auto& line) {
    return host_.time_of(agent_of_stream(line.first)) >= line.second.last_task_issued;
  };
  if (!running_.empty() || !std::ranges::all_of(lines_, is_over)) return false;
  *this = {};
  return true;
}

}  // namespace gridlock::checks
