#include "device/event.h"

#include "device/capture.h"

namespace gridlock::device {

void record(Context& context, const StreamRef& stream, Event& event) {
  require(event.tenant == stream->tenant, Refusal::kInvalidHandle);
  Marker marker{.timed = event.timed};
  const engine::Lock lock = context.lock();
  if (event.timed) {
    event.time = std::make_shared<Event::Time>();
    marker.reached = [time = event.time] { *time = std::chrono::steady_clock::now(); };
  }
  event.mark = context.queues().enqueue(stream, std::move(marker));
}

void make_stream_wait(Context& context, const StreamRef& stream, const Event& event) {
  const engine::Lock lock = context.lock();
  context.queues().enqueue(stream, Marker{}, {{event.mark, Hold::kEvent}});
}

void synchronize(Context& context, const Event& event) {
  context.captures().forbid(event);
  engine::Lock lock = context.lock();
  context.wait(lock, event.tenant, {.reason = BlockedCall::Reason::kEvent, .waits_for = {event.mark}});
}

bool query(Context& context, const Event& event) {
  context.captures().forbid(event);
  engine::Lock lock = context.lock();
  return context.query(lock, event.tenant, {event.mark});
}

float elapsed_milliseconds(Context& context, const Event& start, const Event& end) {
  const engine::Lock lock = context.lock();
  require(start.time && end.time && start.tenant == end.tenant, Refusal::kInvalidHandle);
  require(start.mark.reached() && end.mark.reached(), Refusal::kNotReady);
  return std::chrono::duration<float, std::milli>(*end.time - *start.time).count();
}

}  // namespace gridlock::device
