// What a profile's figures mean, and what to do about them.
#pragma once

#include <string>
#include <vector>

#include "profile/estimate.h"
#include "report/profile.h"

namespace gridlock::profile {

// `shares` are of the time that the kernel runs.
std::vector<report::Profile::Use> uses_of(const UnitCycles& shares);
// "latency", "memory", "compute" or "launch". `launch_share` is of the whole time.
std::string bound_of(const UnitCycles& shares, double launch_share);

// The most promising first.
std::vector<std::string> advise(const report::Profile& profile, const Hardware& hardware, const Layout& layout,
                                const std::optional<Straggler>& straggler);

}  // namespace gridlock::profile
