#include "report/report.h"

#include <algorithm>
#include <array>

namespace gridlock::report {
namespace {

constexpr ptrdiff_t kMostOfACause = 100;

bool is_worth_adding(const std::vector<Finding>& known, const Finding& finding) {
  return std::ranges::count(known, finding.cause, &Finding::cause) < kMostOfACause &&
         std::ranges::find(known, finding) == known.end();
}

Outcome severity(const Finding& finding) { return outcome_of(finding.cause); }

}  // namespace

bool Report::add_finding(const Finding& finding) {
  if (!is_worth_adding(findings_, finding)) return false;
  findings_.insert(std::ranges::upper_bound(findings_, severity(finding), {}, severity), finding);
  return true;
}

bool Report::add_note(const Finding& note) {
  if (!is_worth_adding(notes_, note)) return false;
  notes_.push_back(note);
  return true;
}

void Report::add_launches(const LaunchRecord& like, uint64_t count) {
  if (count == 0) return;
  const auto [entry, is_new] = launch_index_.try_emplace(like, launches_.size());
  if (is_new) launches_.push_back({like});
  launches_[entry->second].count += count;
}

void Report::add_profile(const LaunchRecord& like, Profile profile) {
  const auto entry = launch_index_.find(like);
  if (entry == launch_index_.end()) return;
  std::optional<Profile>& known = launches_[entry->second].profile;
  if (known) return known->merge(std::move(profile));
  known = std::move(profile);
}

Outcome Report::outcome() const {
  const Outcome at_best = stopped ? Outcome::kTimeLimit : Outcome::kPass;
  return findings_.empty() ? at_best : std::min(at_best, severity(findings_.front()));
}

int exit_status_of(Outcome outcome) {
  constexpr std::array kStatuses = {120, 121, 122, 124, 0};
  return kStatuses.at(static_cast<size_t>(outcome));
}

}  // namespace gridlock::report
