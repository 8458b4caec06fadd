#include "schedule/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace gridlock::schedule {
namespace {

constexpr std::array<std::string_view, kKinds> kNames = {"placement",  "overtake", "early-grid", "late-grid",
                                                         "late-copy",  "catch-up", "start",      "warps",
                                                         "late-block", "hold",     "switch",     "lanes"};

}  // namespace

std::string_view name_of(Order order) { return order == Order::kAny ? "any" : "index"; }

std::string_view name_of(Kind kind) { return kNames[static_cast<size_t>(kind)]; }

std::optional<Kind> kind_of(std::string_view decision) {
  const auto* found = std::ranges::find(kNames, decision.substr(0, decision.find(':')));
  return found == kNames.end() ? std::nullopt : std::optional(static_cast<Kind>(found - kNames.begin()));
}

std::string decisions_text(const std::vector<std::string>& decisions) {
  return decisions.empty() ? std::string(kNoDecisions) : fmt::to_string(fmt::join(decisions, ","));
}

std::optional<std::vector<std::string>> parse_decisions(std::string_view text) {
  std::vector<std::string> decisions;
  if (text == kNoDecisions) return decisions;
  for (const std::string_view decision : pieces_of(text, ',')) {
    if (!kind_of(decision)) return std::nullopt;
    decisions.emplace_back(decision);
  }
  return decisions;
}

}  // namespace gridlock::schedule
