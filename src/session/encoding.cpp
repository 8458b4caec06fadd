#include "session/encoding.h"

#include <nlohmann/json.hpp>

namespace gridlock {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dim3, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, line, column, ptx)
}  // namespace gridlock

namespace gridlock::report {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Label, where, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fact, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, cause, message, kernel, labels, facts, help, replay)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchRecord, kernel, grid, block, registers, shared_bytes, blocks_per_sm,
                                   limited_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Line, where, counts, time_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Use, unit, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Occupancy, blocks_per_sm, estimated_us, needs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, launches, estimated_us, bound, is_calibrated, is_exact, waves, counts,
                                   dram_bytes, uses, lines, occupancies, advice)
}  // namespace gridlock::report

namespace gridlock::session {
namespace {

std::string to_cbor(const nlohmann::json& value) {
  std::string body;
  nlohmann::json::to_cbor(value, body);
  return body;
}

}  // namespace

std::string encode(const report::Finding& finding) { return to_cbor(finding); }
std::string encode(const report::LaunchRecord& launch) { return to_cbor(launch); }
std::string encode(const report::LaunchRecord& like, const report::Profile& profile) {
  return to_cbor(std::pair(like, profile));
}

std::pair<report::LaunchRecord, report::Profile> decode_profile(std::string_view body) {
  return nlohmann::json::from_cbor(body);
}
report::Finding decode_finding(std::string_view body) { return nlohmann::json::from_cbor(body); }
report::LaunchRecord decode_launch(std::string_view body) { return nlohmann::json::from_cbor(body); }

}  // namespace gridlock::session
