#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "device/graph.h"

namespace gridlock::device {

// Which threads a capture forbids to make unsafe calls, such as cudaMalloc.
enum class CaptureMode : uint8_t { kGlobal, kThreadLocal, kRelaxed };

// Streams whose work goes into one graph.
struct Capture {
  GraphRef graph;
  const Stream* origin = nullptr;
  CaptureMode mode = CaptureMode::kGlobal;
  std::thread::id thread;
  uint64_t id = 0;
  bool invalid = false;  // something that cannot be captured was tried
};

// The captures in progress. While there is none, every question costs one atomic load.
class Captures {
 public:
  // A stream's part in a capture.
  struct Member {
    StreamRef stream;
    std::shared_ptr<Capture> capture;
    std::vector<Node*> frontier;  // what its next node comes after
  };

  explicit Captures(Context& context) : context_(context) {}

  void begin(const StreamRef& stream, GraphRef graph, std::vector<Node*> after, CaptureMode mode);
  GraphRef end(const Stream& stream);
  [[nodiscard]] std::optional<Member> status_of(const Stream& stream);
  void set_frontier(const Stream& stream, const std::vector<Node*>& nodes, bool replace);

  // True if the command has gone into a capture, and must not run.
  bool take(const StreamRef& stream, Command& command, Form form);

  // Each refuses a call that makes no sense during a capture, and invalidates that capture:
  void forbid(const Stream& stream);            // waiting for the stream, or asking about it
  void forbid(const Event& event);              // the same for an event
  void forbid_on(TenantId tenant);              // waiting for the device
  void forbid_unsafe(CaptureMode thread_mode);  // allocating or freeing

 private:
  Member* find(const Stream& stream);
  bool join(const StreamRef& stream, Member* member, const Event& event);
  void forbid_implicit(const Stream& stream);
  void forbid_if(Refusal refusal, const std::function<bool(const Member&)>& affected);

  Context& context_;
  std::atomic<unsigned> active_ = 0;
  std::mutex mutex_;
  std::map<const Stream*, Member> members_;
  uint64_t begun_ = 0;
};

}  // namespace gridlock::device
