#include "checks/tally.h"

#include <algorithm>
#include <utility>

#include "support/wording.h"

namespace gridlock::checks {

Tally::Entry& Tally::entry(const SourceLine& one, const SourceLine& other, bool is_note) {
  const auto [low, high] = std::minmax({Line(one.file, one.line), Line(other.file, other.line)});
  const auto [found, fresh] = entries_.try_emplace({low, high, is_note});
  if (fresh) unreported_.push_back(found);
  return found->second;
}

void Tally::report() {
  for (const auto found : std::exchange(unreported_, {})) {
    const auto& [low, high, is_note] = found->first;
    report::Finding& finding = found->second.finding;
    finding.facts.push_back({"count", counted(found->second.count, unit_)});
    if (!is_note) {
      sink_.finding(finding);
    } else if (!entries_.contains({low, high, false})) {
      sink_.note(finding);
    }
  }
}

}  // namespace gridlock::checks
