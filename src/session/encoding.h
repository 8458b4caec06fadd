#pragma once

#include <string>
#include <string_view>

#include "report/finding.h"
#include "report/profile.h"
#include "report/sink.h"

namespace gridlock::session {

// The bodies of messages. They are CBOR, which, unlike JSON text, carries names that are not UTF-8 unchanged.
std::string encode(const report::Finding& finding);
std::string encode(const report::LaunchRecord& launch);
std::string encode(const report::LaunchRecord& like, const report::Profile& profile);

std::pair<report::LaunchRecord, report::Profile> decode_profile(std::string_view body);
report::Finding decode_finding(std::string_view body);
report::LaunchRecord decode_launch(std::string_view body);

}  // namespace gridlock::session
