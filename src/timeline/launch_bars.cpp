#include "timeline/launch_bars.h"

namespace gridlock::timeline {

LaunchBars::LaunchBars(std::vector<Bar>& bars, Rows& rows, const Operation& kernel, uint64_t blocks, Nanoseconds now)
    : bars_(bars),
      rows_(rows),
      order_(kernel.order),
      like_{.start = now, .subject = kernel.issued.shape, .launch = kernel.launch},
      stream_(kernel.issued.stream),
      unplaced_(blocks),
      unended_(blocks),
      queue_since_(now) {}

void LaunchBars::step_queue(Nanoseconds now) {
  if (unplaced_ == 0 || now == queue_since_) return;
  Bar& step = bars_.emplace_back(like_);
  step.kind = Bar::Kind::kQueued;
  step.row = rows_.of_queue(stream_.device);
  step.start = std::exchange(queue_since_, now);
  step.end = now;
  step.value = unplaced_;
}

void LaunchBars::place(gpu::SmId sm, Nanoseconds now) {
  step_queue(now);
  --unplaced_;
  const uint64_t index = placed() < order_.size() ? order_[placed()] : placed();
  blocks_.push_back(bars_.size());
  Bar& block = bars_.emplace_back(like_);
  block.kind = Bar::Kind::kBlock;
  block.state = Bar::State::kUnfinished;
  block.row = rows_.of_sm(stream_.device, sm);
  block.start = now;
  block.value = index;
}

void LaunchBars::end(uint64_t number, Nanoseconds now, Nanoseconds busy) {
  Bar& block = bars_[blocks_[number]];
  block.end = now;
  block.waiting = now - block.start - busy;
  block.state = Bar::State::kDone;
  --unended_;
}

void LaunchBars::close(Nanoseconds now) {
  step_queue(now);
  for (const size_t block : blocks_) {
    if (bars_[block].state == Bar::State::kUnfinished) bars_[block].end = now;
  }
  Bar& whole = bars_.emplace_back(like_);
  whole.kind = Bar::Kind::kLaunch;
  whole.state = unended_ == 0 ? Bar::State::kDone : Bar::State::kUnfinished;
  whole.row = rows_.of_stream(stream_);
  whole.end = now;
}

}  // namespace gridlock::timeline
