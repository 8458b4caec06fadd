#include "device/children.h"

#include <utility>

namespace gridlock::device {
namespace {

constexpr uint64_t kTailStream = 3;
constexpr uint64_t kFireAndForget = 4;
constexpr uint64_t kFirstHandle = 0x100;

}  // namespace

uint64_t Children::create() {
  const std::lock_guard guard(mutex_);
  live_.push_back(true);
  return kFirstHandle + live_.size() - 1;
}

void Children::require_live(uint64_t handle) {
  require(handle - kFirstHandle < live_.size() && live_[handle - kFirstHandle], Refusal::kInvalidHandle);
}

void Children::destroy(uint64_t handle) {
  const std::lock_guard guard(mutex_);
  require_live(handle);
  live_[handle - kFirstHandle] = false;
}

StreamRef Children::new_stream() {
  const StreamRef stream = context_.create_stream(tenant_, Stream::Kind::kOfKernel, priority_);
  stream->parent = parent_;
  return streams_.emplace_back(stream);
}

StreamRef Children::stream_named(Caller caller, uint64_t handle) {
  if (handle == kFireAndForget) return new_stream();
  std::pair key(handle, Caller{});
  if (handle > kOwnStream) {
    require_live(handle);
  } else {
    key = handle == kOwnStream ? std::pair(handle, caller) : std::pair(uint64_t{0}, Caller{caller.block});
  }
  StreamRef& stream = named_[key];
  if (!stream) stream = new_stream();
  return stream;
}

void Children::request(Caller caller, uint64_t stream, Request action) {
  const std::lock_guard guard(mutex_);
  if (stream == kTailStream) return tail_.push_back(std::move(action));
  pending_.push_back({stream_named(caller, stream), std::move(action)});
}

void Children::record(Caller caller, uint64_t stream, uint64_t event) {
  request(caller, stream, [this, event](const StreamRef& in) { events_[event] = {in, in->issued()}; });
}

void Children::wait(Caller caller, uint64_t stream, uint64_t event) {
  request(caller, stream, [this, event](const StreamRef& in) {
    context_.queues().enqueue(in, Marker{}, {{events_[event], Hold::kEvent}});
  });
}

bool Children::flush() {
  std::unique_lock guard(mutex_);
  const std::vector<Pending> taken = std::exchange(pending_, {});
  guard.unlock();
  const HostCall own = std::exchange(current_call(), origin_);
  for (const auto& [stream, action] : taken) action(stream);
  current_call() = own;
  return !taken.empty();
}

std::vector<Dependency> Children::ends() const {
  std::vector<Dependency> all;
  all.reserve(streams_.size());
  for (const StreamRef& stream : streams_) all.push_back({{stream, stream->issued()}, Hold::kStreamOrder});
  return all;
}

std::vector<Dependency> Children::close() {
  flush();
  if (tail_.empty()) return ends();
  const StreamRef last = new_stream();
  context_.queues().enqueue(last, Marker{}, ends());
  for (Request& action : std::exchange(tail_, {})) pending_.push_back({last, std::move(action)});
  flush();
  return ends();
}

}  // namespace gridlock::device
