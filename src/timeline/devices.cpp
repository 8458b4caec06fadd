#include "timeline/devices.h"

#include <algorithm>
#include <array>

namespace gridlock::timeline {

Devices::Devices(const History& history, const gpu::Gpu& gpu, Rows& rows, Chart& chart)
    : history_(history),
      gpu_(gpu),
      rows_(rows),
      chart_(chart),
      cycle_lengths_(cycle_lengths(history, gpu, chart.profiles)),
      states_(history.operations.size()) {}

void Devices::advance_to(Nanoseconds time) {
  while (!due_.empty() && due_.top().time <= time) step();
  now_ = std::max(now_, time);
}

void Devices::advance_until_finished(std::span<const OperationId> operations) {
  for (const OperationId id : operations) {
    while (!due_.empty() && !has_finished(id)) step();
  }
}

void Devices::advance_until_idle() {
  while (!due_.empty()) step();
}

void Devices::issue(OperationId id) {
  for (const OperationId earlier : history_.operations[id].after) {
    if (has_finished(earlier)) continue;
    states_[earlier].followers.push_back(id);
    ++states_[id].unmet;
  }
  if (states_[id].unmet == 0) ready_.push_back(id);
  start_ready();
}

void Devices::start_ready() {
  for (; !ready_.empty(); ready_.pop_front()) start(ready_.front());
  take_placed_blocks();
}

void Devices::start(OperationId id) {
  const Operation& operation = history_.operations[id];
  const Issued& issued = operation.issued;
  if (operation.as_run || !operation.finished) return;
  if (!operation.arrived) {
    const Nanoseconds end = now_ + duration_of(issued, gpu_);
    if (end == now_) return finish(id);
    chart_.bars.push_back({.start = now_,
                           .end = end,
                           .value = issued.bytes,
                           .subject = issued.caller.call,
                           .row = rows_.of_stream(issued.stream),
                           .kind = Bar::Kind::kWork});
    return due_.push({.time = end, .operation = id});
  }
  if (!as_run_.empty()) return put_off_.push_back(id);
  const Shape& shape = history_.shape_of(operation);
  add_launch(id).grid =
      scheduler_of(id).add({shape.needs, shape.grid.volume(), shape.cluster_blocks, shape.priority, shape.cooperative});
}

void Devices::finish(OperationId id) {
  states_[id].finished = true;
  for (const OperationId follower : std::exchange(states_[id].followers, {})) {
    if (--states_[follower].unmet == 0) ready_.push_back(follower);
  }
}

void Devices::step() {
  const Due due = due_.top();
  due_.pop();
  now_ = due.time;
  const auto found = placed_anew_.find(due.operation);
  if (found == placed_anew_.end()) {
    finish(due.operation);
    return start_ready();
  }
  Launch& launch = found->second;
  launch.bars.end(due.block, now_, now_ - launch.bars.start_of(due.block));
  scheduler_of(due.operation).retire(launch.grid, std::array{due.sm});
  if (++launch.ended == history_.shape_of(history_.operations[due.operation]).grid.volume()) {
    scheduler_of(due.operation).remove(launch.grid);
    launch.bars.close(now_);
    placed_anew_.erase(found);
    finish(due.operation);
  }
  start_ready();
}

Devices::Launch& Devices::add_launch(OperationId id) {
  const Operation& kernel = history_.operations[id];
  const Shape& shape = history_.shape_of(kernel);
  Launch launch{LaunchBars(chart_.bars, rows_, kernel, shape.grid.volume(), now_),
                BlockDurations(gpu_, shape, cycle_lengths_[kernel.issued.shape])};
  return (kernel.as_run ? as_run_ : placed_anew_).emplace(id, std::move(launch)).first->second;
}

gpu::Scheduler& Devices::scheduler_of(OperationId id) {
  return schedulers_.try_emplace(history_.operations[id].issued.stream.tenant, gpu_).first->second;
}

void Devices::take_placed_blocks() {
  for (auto& [id, launch] : placed_anew_) {
    const Operation& kernel = history_.operations[id];
    gpu::Scheduler& scheduler = scheduler_of(id);
    for (uint64_t block = launch.bars.placed(); block < scheduler.placed(launch.grid); ++block) {
      gpu::SmId sm = 0;
      scheduler.take(launch.grid, std::span(&sm, 1));
      while (kernel.ended[launch.alike].first + kernel.ended[launch.alike].blocks <= block) ++launch.alike;
      launch.bars.place(sm, now_);
      due_.push({now_ + launch.durations.of(kernel.ended[launch.alike]), id, block, sm});
    }
  }
}

Devices::Launch* Devices::launch_as_run(Serial serial) {
  const auto found = as_run_.find(history_.by_serial[serial]);
  return found == as_run_.end() ? nullptr : &found->second;
}

void Devices::follow(const Arrived& arrived) {
  const Operation& kernel = history_.of(arrived.serial);
  if (!kernel.as_run) return;
  advance_until_finished(kernel.after);
  while (!placed_anew_.empty() && !due_.empty()) step();
  add_launch(history_.by_serial[arrived.serial]);
}

void Devices::follow(const Placed& placed) {
  Launch* launch = launch_as_run(placed.serial);
  if (launch == nullptr) return;
  for (const gpu::SmId sm : placed.sms) launch->bars.place(sm, now_);
}

// Time never runs backwards here, so every moment is a state that the block scheduler was really in.
void Devices::follow(const Ended& ended) {
  Launch* launch = launch_as_run(ended.serial);
  if (launch == nullptr) return;
  const Nanoseconds busy = launch->durations.of(ended);
  for (uint64_t block = ended.first; block < ended.first + ended.blocks; ++block) {
    advance_to(launch->bars.start_of(block) + busy);
    launch->bars.end(block, now_, busy);
  }
}

void Devices::follow(const Finished& finished) {
  Launch* launch = launch_as_run(finished.serial);
  if (launch == nullptr) return;
  // After a fault, the blocks that were placed last would otherwise have no length.
  if (const uint64_t placed = launch->bars.placed(); placed > 0 && launch->bars.start_of(placed - 1) == now_)
    advance_to(now_ + launch->durations.of({}));
  launch->bars.close(now_);
  as_run_.erase(history_.by_serial[finished.serial]);
  finish(history_.by_serial[finished.serial]);
  if (as_run_.empty()) std::ranges::copy(std::exchange(put_off_, {}), std::back_inserter(ready_));
  start_ready();
}

void Devices::close() {
  for (auto& [id, launch] : as_run_) launch.bars.close(now_);
}

}  // namespace gridlock::timeline
