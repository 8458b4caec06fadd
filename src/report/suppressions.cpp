#include "report/suppressions.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace gridlock::report {
namespace {

// The pattern's pieces, between its stars, come in this order somewhere in the text.
bool occurs_in(std::string_view pattern, std::string_view text) {
  for (const std::string_view piece : pieces_of(pattern, '*')) {
    const size_t found = text.find(piece);
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + piece.size());
  }
  return true;
}

bool names_line(std::string_view pattern, const SourceLine& where) {
  const size_t colon = pattern.rfind(':');
  const auto line = colon == std::string_view::npos ? std::nullopt : whole_number<uint32_t>(pattern.substr(colon + 1));
  return line ? *line == where.line && occurs_in(pattern.substr(0, colon), where.file) : occurs_in(pattern, where.file);
}

}  // namespace

bool Suppressions::is_rule(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
  return end != std::string_view::npos && text[end] == ':';
}

void Suppressions::add(std::string_view text, std::string_view file) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  size_t number = 0;
  for (const std::string_view whole : pieces_of(text, '\n')) {
    ++number;
    const std::string_view line = trimmed(whole.substr(0, std::min(whole.find(" #"), whole.find("\t#"))));
    if (line.empty() || line.starts_with('#')) continue;
    const size_t colon = std::min(line.find(':'), line.size());
    const std::optional<Cause> cause = cause_named(trimmed(line.substr(0, colon)));
    const std::string_view pattern = trimmed(line.substr(std::min(colon + 1, line.size())));
    if (!cause || outcome_of(*cause) != Outcome::kFinding || pattern.empty()) {
      throw InputError(
          fmt::format("{}:{}: expected a finding's cause, a colon and a pattern, such as race:vendor/*.cuh; not {}",
                      file, number, line));
    }
    rules_.push_back({*cause, std::string(pattern)});
  }
}

bool Suppressions::cover(const Finding& finding) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    const auto is_named = [&](const Label& label) { return names_line(rule.pattern, label.where); };
    return rule.cause == finding.cause &&
           (occurs_in(rule.pattern, finding.kernel.empty() ? finding.message : finding.kernel) ||
            std::ranges::any_of(finding.labels, is_named));
  });
}

}  // namespace gridlock::report
