#include "report/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/printable.h"

namespace gridlock::report {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kRootId = "%SRCROOT%";

std::string percent_encoded(std::string_view path) {
  constexpr std::string_view kPlain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  std::string uri;
  for (const char byte : path)
    uri += kPlain.find(byte) != std::string_view::npos ? std::string(1, byte)
                                                       : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  return uri;
}

// In a SARIF message, braces are placeholders and "[a](b)" is a link.
Json message(std::string_view text) {
  std::string plain;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') plain += letter;
    if (letter == '(' && plain.ends_with(']')) plain += ' ';
    plain += letter;
  }
  return {{"text", plain}};
}

std::string explanation(const Finding& finding) {
  std::string text = printable(finding.message) + '.';
  if (!finding.labels.empty()) text += '\n' + printable(finding.labels.front().text);
  for (const Fact& fact : finding.facts) text += fmt::format("\n{}: {}", fact.name, printable(fact.text));
  for (const std::string& help : finding.help) text += "\nhelp: " + printable(help);
  return finding.replay.empty() ? text : text + "\nreplay: " + shell_text(finding.replay);
}

class Run {
 public:
  Run(fs::path root, std::string program) : root_(std::move(root)), program_(std::move(program)) {}

  void add(const Finding& finding, std::string_view level) {
    const auto rule = std::ranges::find(causes_, finding.cause) - causes_.begin();
    if (std::cmp_equal(rule, causes_.size())) causes_.push_back(finding.cause);
    Json places = Json::array();
    for (const Label& label : finding.labels) {
      if (label.where.file.empty() || !label.where.ptx.empty()) continue;
      places.push_back({{"id", places.size()},
                        {"physicalLocation", place(label.where)},
                        {"message", message(printable(label.text))}});
    }
    // Code hosts drop a result that has no file.
    Json main = {{"physicalLocation", places.empty() ? place({program_}) : places[0]["physicalLocation"]}};
    if (!finding.kernel.empty())
      main["logicalLocations"] = Json::array({{{"fullyQualifiedName", finding.kernel}, {"kind", "function"}}});
    if (!places.empty()) places.erase(0);
    results_.push_back({{"ruleId", name_of(finding.cause)},
                        {"ruleIndex", rule},
                        {"level", level},
                        {"message", message(explanation(finding))},
                        {"locations", Json::array({main})},
                        {"relatedLocations", places}});
  }

  [[nodiscard]] Json json(const Report& report) const {
    Json rules = Json::array();
    for (const Cause cause : causes_)
      rules.push_back({{"id", name_of(cause)}, {"shortDescription", message(summary_of(cause))}});
    const bool was_judged = report.outcome() != Outcome::kUnsupported && report.outcome() != Outcome::kTimeLimit;
    return {{"tool", {{"driver", {{"name", "gridlock"}, {"version", GRIDLOCK_VERSION}, {"rules", rules}}}}},
            {"invocations", Json::array({{{"executionSuccessful", was_judged}}})},
            {"originalUriBaseIds", {{kRootId, {{"uri", "file://" + percent_encoded((root_ / "").native())}}}}},
            {"results", results_},
            {"properties", {{"gpu", report.gpu}, {"outcome", name_of(report.outcome())}}}};
  }

 private:
  [[nodiscard]] Json place(const SourceLine& where) const {
    std::error_code unreadable;
    const fs::path named = (root_ / where.file).lexically_normal();
    const fs::path relative =
        fs::exists(named, unreadable) ? fs::relative(named, root_, unreadable) : named.lexically_relative(root_);
    const bool is_below = !relative.empty() && *relative.begin() != "..";
    Json out = {{"artifactLocation", is_below
                                         ? Json{{"uri", percent_encoded(relative.native())}, {"uriBaseId", kRootId}}
                                         : Json{{"uri", "file://" + percent_encoded(named.native())}}}};
    if (where.line != 0) out["region"]["startLine"] = where.line;
    if (where.line != 0 && where.column != 0) out["region"]["startColumn"] = where.column;
    return out;
  }

  fs::path root_;
  std::string program_;
  std::vector<Cause> causes_;
  Json results_ = Json::array();
};

}  // namespace

std::string to_sarif(const Report& report, const fs::path& root, const std::string& program) {
  Run run(root, program);
  for (const Finding& finding : report.findings()) run.add(finding, "error");
  for (const Finding& note : report.notes()) run.add(note, note.cause == Cause::kStatus ? "note" : "warning");
  const Json log = {
      {"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
      {"version", "2.1.0"},
      {"runs", Json::array({run.json(report)})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gridlock::report
