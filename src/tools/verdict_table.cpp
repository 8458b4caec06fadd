#include "tools/verdict_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "report/printable.h"
#include "support/wording.h"
#include "tools/columns.h"

namespace gridlock::tools {
namespace {

using report::Outcome;
using Verdict = report::Report::GpuVerdict;

bool is(const Verdict& verdict, Outcome outcome) { return verdict.verdict == name_of(outcome); }

std::string remarks(const Verdict& verdict) {
  std::vector<std::string> parts;
  if (is(verdict, Outcome::kPass) || is(verdict, Outcome::kTimeLimit))
    parts.push_back("no hang in " + counted(verdict.schedules, "schedule"));
  if (!verdict.detail.empty()) parts.push_back(report::printable(verdict.detail.substr(0, verdict.detail.find('\n'))));
  if (!verdict.same_as.empty()) parts.push_back("to this program the same as " + report::printable(verdict.same_as));
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string need_text(const report::Finding& hang) {
  const auto needed = std::ranges::find(hang.facts, "needed", &report::Fact::name);
  return needed == hang.facts.end() ? "" : fmt::format("Blocks needed: {}. ", needed->text);
}

std::string boundary(const report::Report& report) {
  size_t hanging = 0;
  size_t passing = 0;
  uint32_t fewest_passing = std::numeric_limits<uint32_t>::max();
  for (const Verdict& verdict : report.gpus) {
    hanging += is(verdict, Outcome::kHang) ? 1 : 0;
    passing += is(verdict, Outcome::kPass) ? 1 : 0;
    if (is(verdict, Outcome::kPass)) fewest_passing = std::min(fewest_passing, verdict.sms);
  }
  if (hanging == 0) return "";
  const auto hangs_with_as_many = [&](const Verdict& v) { return is(v, Outcome::kHang) && v.sms >= fewest_passing; };
  const std::string need = need_text(report.findings().front());
  if (passing == 0 || need.empty() || std::ranges::any_of(report.gpus, hangs_with_as_many))
    return fmt::format("\n{}It hangs on {} of these {} GPUs.\n", need, hanging, report.gpus.size());
  return fmt::format("\n{}It hangs on every GPU here that can launch it and has fewer than {} SMs.\n", need,
                     fewest_passing);
}

}  // namespace

std::string verdict_table(const report::Report& report) {
  if (report.gpus.size() == 1) {
    const Verdict& only = report.gpus.front();
    return fmt::format("{}: {}: {}\n", report::printable(only.id), only.verdict, remarks(only));
  }
  std::vector<Verdict> verdicts = report.gpus;
  std::ranges::sort(verdicts, {}, [](const Verdict& verdict) { return std::tie(verdict.sms, verdict.id); });
  std::vector<std::vector<std::string>> rows{{"GPU", "SMs", "verdict", ""}};
  for (const Verdict& verdict : verdicts)
    rows.push_back({report::printable(verdict.id), std::to_string(verdict.sms), verdict.verdict, remarks(verdict)});
  return in_columns(rows, "<><<") + boundary(report);
}

}  // namespace gridlock::tools
