#include "report/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "report/printable.h"
#include "report/text.h"
#include "support/text.h"

namespace gridlock::report {
namespace {

struct Case {
  std::string gpu;
  std::string element;  // "failure", "error" or "skipped"; empty if it passed
  std::string type;
  std::string message;
};

// XML has no way to write most control characters, nor the last two of these.
std::string escaped(std::string_view text) {
  std::string out;
  for (const std::string_view line : pieces_of(text, '\n')) out += printable(line) + '\n';
  if (!out.empty()) out.pop_back();
  for (const auto& [raw, escape] : {std::pair{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"\uFFFE", "\\ufffe"},
                                    {"\uFFFF", "\\uffff"}})
    boost::replace_all(out, raw, escape);
  return out;
}

std::string text_of(const std::vector<Finding>& findings, Role role) {
  std::string text;
  for (const Finding& finding : findings) text += (text.empty() ? "" : "\n") + to_text(finding, role, {});
  return text;
}

// A verdict against the program is a failure. Having none is an error.
const char* element_for(std::string_view outcome) {
  return outcome == name_of(Outcome::kHang) || outcome == name_of(Outcome::kFinding) ? "failure" : "error";
}

Case whole_run(const Report& report) {
  const std::string outcome(name_of(report.outcome()));
  if (!report.findings().empty()) {
    const Finding& root = report.findings().front();
    return {report.gpu, element_for(outcome), std::string(name_of(root.cause)), root.message};
  }
  if (report.stopped) return {report.gpu, "error", outcome, "stopped with nothing proved"};
  if (report.program_exit.value_or(0) != 0)
    return {report.gpu, "failure", "exit-status",
            fmt::format("the program ended with status {}", *report.program_exit)};
  if (report.launches().empty())
    return {report.gpu, report.needs_kernel ? "error" : "skipped", "no-kernel", "no kernel ran"};
  return {report.gpu};
}

// The report's exit status and launches are those of its own GPU.
Case one_of_several(const Report& report, const Report::GpuVerdict& gpu) {
  if (gpu.id == report.gpu) return whole_run(report);
  if (gpu.verdict == kCannotLaunch) return {gpu.id, "skipped", gpu.verdict, gpu.detail};
  if (gpu.verdict != name_of(Outcome::kPass))
    return {gpu.id, element_for(gpu.verdict), gpu.verdict,
            gpu.detail.empty() ? gpu.verdict : gpu.verdict + ": " + gpu.detail};
  if (gpu.program_fails) return {gpu.id, "failure", "exit-status", gpu.detail};
  return report.launches().empty() && report.findings().empty() ? Case{gpu.id, "error", "no-kernel", "no kernel ran"}
                                                                : Case{gpu.id};
}

}  // namespace

std::string to_junit(const Report& report, const std::string& command, double seconds) {
  std::vector<Case> cases;
  cases.reserve(report.gpus.size());
  for (const Report::GpuVerdict& gpu : report.gpus) cases.push_back(one_of_several(report, gpu));
  if (cases.empty()) cases.push_back(whole_run(report));

  const auto count = [&](std::string_view element) { return std::ranges::count(cases, element, &Case::element); };
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"gridlock\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
      cases.size(), count("failure"), count("error"), count("skipped"), seconds);
  const std::string findings = escaped(text_of(report.findings(), Role::kFinding));
  const std::string notes = escaped(text_of(report.notes(), Role::kNote));
  for (const Case& each : cases) {
    xml += fmt::format("    <testcase classname=\"gridlock.{0}\" name=\"{1} on {0}\" time=\"{2:.3f}\">\n",
                       escaped(each.gpu), escaped(command), seconds / static_cast<double>(cases.size()));
    if (each.element == "skipped") {
      xml += fmt::format("      <skipped message=\"{}\"/>\n", escaped(each.message));
    } else if (!each.element.empty()) {
      xml += fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", each.element, each.type,
                         escaped(each.message), findings);
    }
    if (each.gpu == report.gpu && !notes.empty()) xml += fmt::format("      <system-err>{}</system-err>\n", notes);
    xml += "    </testcase>\n";
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace gridlock::report
