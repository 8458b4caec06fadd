#include "profile/trace.h"

#include <utility>

namespace gridlock::profile {
namespace {

constexpr size_t kUnrolledTurns = 4;
constexpr size_t kMostParts = 64;

bool continues(const Code& code, const std::vector<uint32_t>& parts, uint32_t next) {
  if (parts.empty() || parts.size() == kMostParts) return false;
  const Segment& last = code.segments[parts.back()];
  const Segment& following = code.segments[next];
  if (next == parts.back()) return last.is_unrolled && parts.size() < kUnrolledTurns;
  return next == parts.back() + 1 && last.loop == following.loop && (last.is_predicated || following.is_predicated);
}

}  // namespace

void WarpTrace::join_steps(const Code& code, Stretches& stretches) {
  const std::vector<Step> taken = std::exchange(steps, {});
  steps.reserve(taken.size() + 1);
  std::vector<uint32_t> parts;
  double work = 0;
  const auto end_leg = [&](bool jumps) {
    if (parts.empty()) return;
    const uint32_t first = steps.size() - parts.size();
    legs.push_back({&stretches.of(parts), first, static_cast<float>(std::exchange(work, 0)), jumps});
    parts.clear();
  };
  const auto add = [&](Step step) {
    if (!parts.empty() && !continues(code, parts, step.segment)) end_leg(step.segment != parts.back() + 1);
    parts.push_back(step.segment);
    steps.push_back(step);
  };
  for (const Step& step : taken) {
    // Predicated instructions issue even if no lane wants them.
    if (!parts.empty() && step.segment == parts.back() + 2 && code.segments[step.segment - 1].is_predicated)
      add({step.segment - 1, step.first_request});
    add(step);
    work += work_of(code.segments[step.segment]);
  }
  end_leg(false);
  steps.push_back({.first_request = static_cast<uint32_t>(requests.size())});
}

std::span<const Request> WarpTrace::requests_of(uint32_t step, uint32_t statement) const {
  const std::span all(requests.data() + steps[step].first_request, requests.data() + steps[step + 1].first_request);
  const auto first = std::ranges::partition_point(all, [&](const Request& one) { return one.statement < statement; });
  auto end = first;
  while (end != all.end() && end->statement == statement) ++end;
  return {first, end};
}

}  // namespace gridlock::profile
