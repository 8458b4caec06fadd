#include "device/capture.h"

#include <algorithm>
#include <set>

namespace gridlock::device {
namespace {

void merge_into(std::vector<Node*>& frontier, const std::vector<Node*>& nodes) {
  for (Node* node : nodes) {
    if (std::ranges::count(frontier, node) == 0) frontier.push_back(node);
  }
}

[[noreturn]] void invalidate(Capture& capture, Refusal refusal) {
  capture.invalid = true;
  throw Refused(refusal);
}

// Whether each node of `others` is in `frontier`, or comes before one that is.
bool covers(std::vector<Node*> frontier, const std::vector<Node*>& others) {
  std::set<Node*> seen(frontier.begin(), frontier.end());
  while (!frontier.empty()) {
    const Node* node = frontier.back();
    frontier.pop_back();
    std::ranges::copy_if(node->after, std::back_inserter(frontier),
                         [&](Node* earlier) { return seen.insert(earlier).second; });
  }
  return std::ranges::all_of(others, [&](Node* node) { return seen.contains(node); });
}

}  // namespace

Captures::Member* Captures::find(const Stream& stream) {
  const auto entry = members_.find(&stream);
  return entry == members_.end() ? nullptr : &entry->second;
}

void Captures::begin(const StreamRef& stream, GraphRef graph, std::vector<Node*> after, CaptureMode mode) {
  const std::lock_guard guard(mutex_);
  require(stream->kind != Stream::Kind::kLegacy, Refusal::kCaptureUnsupported);
  require(find(*stream) == nullptr, Refusal::kIllegalState);
  const Capture capture{std::move(graph), stream.get(), mode, std::this_thread::get_id(), ++begun_};
  members_[stream.get()] = {stream, std::make_shared<Capture>(capture), std::move(after)};
  ++active_;
}

GraphRef Captures::end(const Stream& stream) {
  const std::lock_guard guard(mutex_);
  const Member* origin = find(stream);
  require(origin != nullptr, Refusal::kIllegalState);
  const std::shared_ptr<Capture> capture = origin->capture;
  if (capture->origin != &stream) invalidate(*capture, Refusal::kCaptureUnmatched);

  std::vector<Node*> loose_ends;
  for (const auto& [key, member] : members_) {
    if (member.capture == capture) merge_into(loose_ends, member.frontier);
  }
  const bool joined = covers(origin->frontier, loose_ends);
  std::erase_if(members_, [&](const auto& entry) { return entry.second.capture == capture; });
  --active_;
  require(!capture->invalid, Refusal::kCaptureInvalidated);
  require(joined, Refusal::kCaptureUnjoined);
  return capture->graph;
}

std::optional<Captures::Member> Captures::status_of(const Stream& stream) {
  if (active_ == 0) return std::nullopt;
  const std::lock_guard guard(mutex_);
  const Member* member = find(stream);
  return member != nullptr ? std::optional(*member) : std::nullopt;
}

void Captures::set_frontier(const Stream& stream, const std::vector<Node*>& nodes, bool replace) {
  const std::lock_guard guard(mutex_);
  Member* member = find(stream);
  require(member != nullptr, Refusal::kIllegalState);
  for (const Node* node : nodes) require(node->graph == member->capture->graph.get());
  if (replace) member->frontier.clear();
  merge_into(member->frontier, nodes);
}

bool Captures::take(const StreamRef& stream, Command& command, Form form) {
  if (active_ == 0) return false;
  const std::lock_guard guard(mutex_);
  forbid_implicit(*stream);
  Member* member = find(*stream);
  require(member == nullptr || !member->capture->invalid, Refusal::kCaptureInvalidated);

  if (const auto* wait = std::get_if<EventWait>(&command); wait != nullptr && !wait->external) {
    return join(stream, member, *wait->event);
  }
  if (const auto* record = std::get_if<EventRecord>(&command); record != nullptr && !record->external) {
    record->event->capture = member != nullptr ? member->capture : nullptr;
    if (member != nullptr) record->event->captured_nodes = member->frontier;
    return member != nullptr;
  }
  if (member == nullptr) return false;
  if (form == Form::kSynchronous) invalidate(*member->capture, Refusal::kCaptureUnsupported);
  validate(context_, stream->tenant, command);
  member->frontier = {member->capture->graph->add(std::move(command), stream->tenant, member->frontier).get()};
  return true;
}

// Waiting for a captured event draws a stream into that capture.
bool Captures::join(const StreamRef& stream, Member* member, const Event& event) {
  const std::shared_ptr<Capture> capture = event.capture.lock();
  if (capture == nullptr) {
    const engine::Lock lock = context_.lock();
    if (member != nullptr && !event.mark.reached()) invalidate(*member->capture, Refusal::kCaptureIsolation);
    return member != nullptr;
  }
  if (stream->kind == Stream::Kind::kLegacy) invalidate(*capture, Refusal::kCaptureImplicit);
  if (member == nullptr) member = &(members_[stream.get()] = {stream, capture});
  if (member->capture != capture) invalidate(*member->capture, Refusal::kCaptureMerge);
  merge_into(member->frontier, event.captured_nodes);
  return true;
}

void Captures::forbid_if(Refusal refusal, const std::function<bool(const Member&)>& affected) {
  for (const auto& [key, member] : members_) {
    if (affected(member)) invalidate(*member.capture, refusal);
  }
}

// The legacy stream would have to wait for work that never runs.
void Captures::forbid_implicit(const Stream& stream) {
  if (stream.kind != Stream::Kind::kLegacy) return;
  forbid_if(Refusal::kCaptureImplicit, [&](const Member& member) {
    return member.stream->kind == Stream::Kind::kBlocking && member.stream->tenant == stream.tenant;
  });
}

void Captures::forbid(const Stream& stream) {
  if (active_ == 0) return;
  const std::lock_guard guard(mutex_);
  forbid_implicit(stream);
  forbid_if(Refusal::kCaptureUnsupported, [&](const Member& member) { return member.stream.get() == &stream; });
}

void Captures::forbid(const Event& event) {
  if (active_ == 0) return;
  const std::lock_guard guard(mutex_);
  if (const std::shared_ptr<Capture> capture = event.capture.lock()) invalidate(*capture, Refusal::kCapturedEvent);
}

void Captures::forbid_on(TenantId tenant) {
  if (active_ == 0) return;
  const std::lock_guard guard(mutex_);
  forbid_if(Refusal::kCaptureUnsupported, [&](const Member& member) { return member.stream->tenant == tenant; });
}

void Captures::forbid_unsafe(CaptureMode thread_mode) {
  if (active_ == 0 || thread_mode == CaptureMode::kRelaxed) return;
  const std::lock_guard guard(mutex_);
  forbid_if(Refusal::kCaptureUnsupported, [&](const Member& member) {
    const Capture& capture = *member.capture;
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CaptureMode::kRelaxed;
    return capture.mode == CaptureMode::kGlobal && thread_mode == CaptureMode::kGlobal;
  });
}

}  // namespace gridlock::device
