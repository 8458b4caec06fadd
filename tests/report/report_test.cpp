#include "report/report.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "report/json.h"

namespace gridlock::report {
namespace {

TEST(Report, TheGravestOutcomeWinsAndTheFirstHangLeads) {
  Report report;
  EXPECT_EQ(exit_status_of(report.outcome()), 0);
  report.stopped = true;
  EXPECT_EQ(exit_status_of(report.outcome()), 124);
  report.add_finding({.cause = Cause::kUnsupported});
  EXPECT_EQ(exit_status_of(report.outcome()), 122);
  report.add_finding({.cause = Cause::kSyncMask});
  EXPECT_EQ(exit_status_of(report.outcome()), 121);
  report.add_finding({.cause = Cause::kNoSignal});
  report.add_finding({.cause = Cause::kResidency});
  EXPECT_EQ(exit_status_of(report.outcome()), 120);
  EXPECT_EQ(report.findings().front().cause, Cause::kNoSignal);
}

TEST(Report, AFloodOfOneCauseHidesNoOther) {
  Report report;
  EXPECT_TRUE(report.add_finding({.cause = Cause::kInvalidLaunch}));
  EXPECT_FALSE(report.add_finding({.cause = Cause::kInvalidLaunch}));
  for (int count = 0; count < 500; ++count) report.add_finding({Cause::kInvalidLaunch, std::to_string(count)});
  EXPECT_EQ(report.findings().size(), 100);
  EXPECT_TRUE(report.add_finding({.cause = Cause::kBarrier}));
}

TEST(Report, EveryCauseIsFoundByItsName) {
  EXPECT_EQ(verdict_names().size(), 17);
  for (const std::string& name : verdict_names()) EXPECT_EQ(name_of(cause_named(name).value()), name);
  EXPECT_FALSE(cause_named("deadlock"));
}

TEST(Report, JsonHasTheDocumentedFields) {
  Report report;
  report.gpu = "h20";
  report.add_finding({.cause = Cause::kResidency,
                      .message = "bad \xFF",
                      .kernel = "k()",
                      .labels = {{{"a.cu", 14}, "here"}},
                      .replay = {"gridlock"}});
  const LaunchRecord launch{"k()", {132}, {1024}, 24, 204800, 1, {"shared"}};
  report.add_launches(launch, 2);
  report.add_launches(launch, 3);
  constexpr std::string_view kExpected = R"json({
    "version": 1, "outcome": "hang", "gpu": "h20", "program_exit": null,
    "findings": [{"cause": "residency", "message": "bad \ufffd", "kernel": "k()", "file": "a.cu", "line": 14,
                  "replay": ["gridlock"], "labels": [{"file": "a.cu", "line": 14, "column": null, "text": "here"}],
                  "facts": [], "help": []}],
    "notes": [],
    "launches": [{"kernel": "k()", "grid": [132, 1, 1], "block": [1024, 1, 1], "count": 5, "registers": 24,
                  "shared_bytes": 204800, "blocks_per_sm": 1, "limited_by": ["shared"]}]})json";
  EXPECT_EQ(nlohmann::json::parse(to_json_text(report)), nlohmann::json::parse(kExpected));
}

}  // namespace
}  // namespace gridlock::report
