#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "device/context.h"

namespace gridlock::device {

struct Capture;
struct Node;

struct Event {
  using Time = std::chrono::steady_clock::time_point;

  TenantId tenant = 0;
  bool timed = true;

  // The latest record. Guarded by the engine's lock.
  Mark mark;                   // without one, the event counts as reached
  std::shared_ptr<Time> time;  // the host's, when the stream reached it

  // Set instead by a record in a stream that is being captured. Guarded by Captures.
  std::weak_ptr<Capture> capture;
  std::vector<Node*> captured_nodes;
};
using EventRef = std::shared_ptr<Event>;

void record(Context& context, const StreamRef& stream, Event& event);
void make_stream_wait(Context& context, const StreamRef& stream, const Event& event);
void synchronize(Context& context, const Event& event);
[[nodiscard]] bool query(Context& context, const Event& event);
[[nodiscard]] float elapsed_milliseconds(Context& context, const Event& start, const Event& end);

}  // namespace gridlock::device
