#include "timeline/rows.h"

#include <fmt/core.h>

namespace gridlock::timeline {
namespace {

// Any further threads or streams share one row.
constexpr size_t kMostOfAKind = 16;

std::string_view noun_for(Stream::Kind kind) {
  if (kind == Stream::Kind::kGraphBranch) return "graph branch";
  return kind == Stream::Kind::kOfKernel ? "device stream" : "stream";
}

}  // namespace

uint32_t Rows::add_numbered(Row::Kind kind, uint32_t device, std::string_view noun) {
  std::vector<uint32_t>& alike = numbered_[{device, noun}];
  if (alike.size() <= kMostOfAKind) {
    alike.push_back(rows_.size());
    rows_.push_back({kind, device, static_cast<uint32_t>(rows_.size()),
                     fmt::format("{} {}{}", noun, alike.size(), alike.size() > kMostOfAKind ? "+" : "")});
  }
  return alike.back();
}

uint32_t Rows::of_thread(int thread) {
  const auto [entry, is_new] = threads_.try_emplace(thread);
  if (is_new) entry->second = add_numbered(Row::Kind::kHost, 0, "host thread");
  return entry->second;
}

uint32_t Rows::of_stream(const Stream& stream) {
  const auto [entry, is_new] = streams_.try_emplace(stream.id, rows_.size());
  if (!is_new) return entry->second;
  if (stream.kind == Stream::Kind::kLegacy) {
    rows_.push_back({Row::Kind::kStream, stream.device, 0, "default stream"});
  } else {
    entry->second = add_numbered(Row::Kind::kStream, stream.device, noun_for(stream.kind));
  }
  of_queue(stream.device);
  return entry->second;
}

uint32_t Rows::of_queue(uint32_t device) {
  const auto [entry, is_new] = queues_.try_emplace(device, rows_.size());
  if (!is_new) return entry->second;
  rows_.push_back({Row::Kind::kQueue, device, 0, "unplaced blocks"});
  for (uint32_t sm = 0; sm < sms_; ++sm) rows_.push_back({Row::Kind::kSm, device, sm, fmt::format("SM {}", sm)});
  return entry->second;
}

}  // namespace gridlock::timeline
