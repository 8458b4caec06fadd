#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "report/printable.h"
#include "report/source_lines.h"
#include "support/text.h"

namespace gridlock::report {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kBlue = "34";
constexpr std::string_view kCyan = "1;36";

constexpr size_t kNarrowestText = 40;
constexpr size_t kLongestExcerpt = 200;
constexpr size_t kLongestPath = 32;

std::string spaces(size_t count) {
  std::string text(count, ' ');
  return text;
}

// From the current folder if that is short, so that an editor can follow it; else the name alone.
std::string short_path(const std::filesystem::path& file) {
  std::error_code unknown;
  const std::string relative = file.lexically_proximate(std::filesystem::current_path(unknown));
  const bool is_below = !relative.starts_with("..") && !relative.starts_with('/');
  return is_below && relative.size() <= kLongestPath ? relative : file.filename().string();
}

}  // namespace

std::optional<std::string> line_of_file(const SourceLine& where) {
  const std::vector<std::string> lines = source_lines(where.file, where.line, where.line);
  return lines.empty() ? std::nullopt : std::optional(lines.front());
}

std::string place_name(const SourceLine& where) {
  if (!where.ptx.empty()) return fmt::format("PTX line {}", where.line);
  if (where.file.empty()) return "";
  return printable(short_path(where.file)) + (where.line == 0 ? "" : fmt::format(":{}", where.line));
}

namespace {

struct Excerpt {
  std::string code;
  size_t caret = 0;
};

std::optional<Excerpt> excerpt_of(const SourceLine& where) {
  if (!where.ptx.empty()) return Excerpt{printable(trimmed(where.ptx))};
  const auto line = line_of_file(where);
  if (!line || trimmed(*line).empty()) return std::nullopt;
  const bool has_column = where.column > 0 && where.column <= line->size();
  const size_t pointed = has_column ? where.column - 1 : line->find_first_not_of(" \t");
  // Of a very long line, show the part around the column.
  const size_t first = pointed < kLongestExcerpt ? 0 : pointed - kLongestExcerpt / 2;
  const std::string lead = first > 0 ? "..." : "";
  const std::string_view tail = line->size() > first + kLongestExcerpt ? "..." : "";
  return Excerpt{lead + printable(line->substr(first, kLongestExcerpt)).append(tail),
                 width_of(lead + printable(line->substr(first, pointed - first)))};
}

class Page {
 public:
  Page(const Finding& finding, Role role, const Style& style)
      : finding_(finding), role_(role), style_(style), accent_(role == Role::kNote ? kYellow : kRed) {}

  [[nodiscard]] std::string text() const {
    std::string out = heading();
    for (const std::string& section : {labels(), facts(), advice()}) {
      if (!section.empty()) out += '\n' + section;
    }
    return out;
  }

 private:
  [[nodiscard]] std::string painted(std::string_view colour, std::string_view text) const {
    return style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : std::string(text);
  }

  // `text`, wrapped, after `first` on its first line and after `rest` on the others. Both take `indent` columns.
  [[nodiscard]] std::string paragraph(const std::string& first, const std::string& rest, size_t indent,
                                      std::string_view text) const {
    const size_t room = std::max(style_.width, indent + kNarrowestText) - indent;
    return fmt::format("{}{}\n", first, fmt::join(wrapped(text, room), '\n' + rest));
  }

  [[nodiscard]] std::string heading() const {
    const Outcome outcome = outcome_of(finding_.cause);
    const bool is_verdict = outcome <= Outcome::kFinding;
    const bool is_note = role_ == Role::kNote && outcome != Outcome::kTimeLimit;
    return fmt::format("{} {}{}\n", painted(accent_, fmt::format("{}:", is_note ? "note" : name_of(outcome))),
                       painted(kBold, printable(finding_.message)),
                       is_verdict ? fmt::format(" [{}]", name_of(finding_.cause)) : "");
  }

  [[nodiscard]] std::string label(const Label& label, size_t gutter) const {
    const auto margin = [&](const std::string& name) {
      return painted(kBlue, fmt::format("  {}{} |", spaces(gutter - width_of(name)), name)) + ' ';
    };
    const size_t indent = gutter + 5;
    const std::string placed = margin(place_name(label.where));
    const std::string blank = margin("");
    const auto excerpt = excerpt_of(label.where);
    if (!excerpt) return paragraph(placed, blank, indent, label.text);

    const std::string code = placed + excerpt->code + '\n';
    const std::string caret = blank + spaces(excerpt->caret) + painted(accent_, "^");
    const size_t text_indent = indent + excerpt->caret + 2;
    if (label.text.empty()) return code + caret + '\n';
    if (text_indent + kNarrowestText > style_.width) {
      return code + caret + '\n' + paragraph(blank, blank, indent, label.text);
    }
    return code + paragraph(caret + ' ', blank + spaces(excerpt->caret + 2), text_indent, label.text);
  }

  [[nodiscard]] std::string labels() const {
    size_t gutter = 0;
    for (const Label& each : finding_.labels) gutter = std::max(gutter, width_of(place_name(each.where)));
    std::string out;
    for (const Label& each : finding_.labels) out += label(each, gutter);
    return out;
  }

  [[nodiscard]] std::string facts() const {
    size_t column = 0;
    for (const Fact& fact : finding_.facts) column = std::max(column, width_of(printable(fact.name)) + 5);
    std::string out;
    for (const Fact& fact : finding_.facts) {
      const std::string name = "  " + printable(fact.name);
      out += paragraph(painted(kBold, name) + spaces(column - width_of(name)), spaces(column), column, fact.text);
    }
    return out;
  }

  [[nodiscard]] std::string advice() const {
    std::vector<std::string> help = finding_.help;
    if (std::ranges::any_of(finding_.labels, [](const Label& each) { return !each.where.ptx.empty(); })) {
      help.emplace_back("Build with nvcc -lineinfo to see source lines instead of PTX.");
    }
    constexpr std::string_view kLead = "  help: ";
    const std::string blank = spaces(kLead.size());
    std::string out;
    for (const std::string& each : help) {
      out += paragraph(out.empty() ? painted(kCyan, kLead) : blank, blank, kLead.size(), each);
    }
    if (!finding_.replay.empty()) out += painted(kCyan, "  replay: ") + shell_text(finding_.replay) + '\n';
    return out;
  }

  const Finding& finding_;
  Role role_;
  Style style_;
  std::string_view accent_;
};

}  // namespace

std::string to_text(const Finding& finding, Role role, const Style& style) { return Page(finding, role, style).text(); }

}  // namespace gridlock::report
