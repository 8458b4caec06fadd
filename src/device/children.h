#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "device/context.h"

namespace gridlock::device {

// The streams and events of one grid, and the work that its threads put in them. A thread only leaves a request,
// since it cannot take the engine's lock.
class Children {
 public:
  // Runs with the engine's lock held.
  using Request = std::function<void(const StreamRef&)>;

  // Who names a stream: a block and a thread have default streams of their own.
  struct Caller {
    uint64_t block = 0;
    uint32_t thread = 0;

    auto operator<=>(const Caller&) const = default;
  };

  static constexpr uint64_t kOwnStream = 2;  // cudaStreamPerThread

  Children(Context& context, const Stream& parent)
      : context_(context), tenant_(parent.tenant), priority_(parent.priority), parent_(parent.id) {}

  // A handle for a new stream or event.
  uint64_t create();
  // These throw Refused for a handle that was not created here.
  void destroy(uint64_t handle);
  void request(Caller caller, uint64_t stream, Request action);
  void record(Caller caller, uint64_t stream, uint64_t event);
  void wait(Caller caller, uint64_t stream, uint64_t event);

  // These need the engine's lock. `close` is for when the grid's own blocks have ended: it starts the tail launches,
  // and returns all that the grid must still wait for.
  bool flush();
  std::vector<Dependency> close();

 private:
  struct Pending {
    StreamRef stream;
    Request action;
  };

  StreamRef new_stream();
  StreamRef stream_named(Caller caller, uint64_t handle);
  void require_live(uint64_t handle);
  [[nodiscard]] std::vector<Dependency> ends() const;

  Context& context_;
  const TenantId tenant_;
  const int priority_;
  const uint64_t parent_;
  const HostCall origin_ = current_call();

  std::mutex mutex_;
  std::vector<bool> live_;  // by handle
  std::map<std::pair<uint64_t, Caller>, StreamRef> named_;
  std::vector<StreamRef> streams_;
  std::vector<Pending> pending_;
  std::vector<Request> tail_;
  std::map<uint64_t, Mark> events_;  // guarded by the engine's lock
};

}  // namespace gridlock::device
