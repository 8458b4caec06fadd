#include "tools/profile_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "report/printable.h"
#include "report/text.h"
#include "support/text.h"
#include "support/wording.h"
#include "tools/columns.h"

namespace gridlock::tools {
namespace {

using enum report::Count;
using report::Profile;
using Launches = report::Report::Launches;
using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kMostDetailed = 5;
constexpr size_t kMostListed = 20;
constexpr size_t kMostLines = 10;
constexpr size_t kMostUses = 3;
constexpr size_t kWidth = 110;
constexpr size_t kLongestSource = 44;
constexpr size_t kLongestName = 70;

double total_us(const Launches* launches) { return launches->profile->estimated_us * launches->count; }

std::string time_text(double us) {
  if (us < 1000) return fmt::format("{:.{}f} us", us, us < 10 ? 2 : (us < 100 ? 1 : 0));
  return us < 1e6 ? fmt::format("{:.2f} ms", us / 1e3) : fmt::format("{:.2f} s", us / 1e6);
}

std::string count_text(double count) {
  if (count < 1e5) return fmt::format("{:.0f}", count);
  if (count < 1e6) return fmt::format("{:.0f}k", count / 1e3);
  return count < 1e9 ? fmt::format("{:.1f}M", count / 1e6) : fmt::format("{:.1f}G", count / 1e9);
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string shortened(std::string_view text, size_t width) {
  if (text.size() <= width) return report::printable(text);
  size_t end = width - 3;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // not within a character
  return report::printable(text.substr(0, end)) + "...";
}

std::string fact(std::string_view name, std::string_view text) {
  constexpr size_t kIndent = 10;
  std::string out;
  for (const std::string& line : report::wrapped(text, kWidth - kIndent))
    out += fmt::format("  {:<{}}{}\n", out.empty() ? name : "", kIndent - 2, line);
  return out;
}

std::string launch_text(const Launches& launches) {
  const report::LaunchRecord& like = launches.like;
  const double waves = launches.profile->waves;
  return fmt::format("{} of {}, room for {} per SM (limited by {}), {}", counted(like.grid.volume(), "block"),
                     counted(like.block.volume(), "thread"), like.blocks_per_sm, fmt::join(like.limited_by, " and "),
                     waves < 1 ? "less than one wave" : fmt::format("{:.2f} waves", waves));
}

std::string uses_text(const Profile& profile) {
  std::vector<std::string> uses;
  for (const Profile::Use& use : profile.uses) {
    if (uses.size() < kMostUses) uses.push_back(use.unit + ' ' + percent(use.share));
  }
  return fmt::to_string(fmt::join(uses, ", "));
}

std::vector<std::string> row_of(std::string place, std::string source, double time_share,
                                const report::Counts& counts) {
  const auto if_any = [](double count, const std::string& text) { return count == 0 ? "" : text; };
  return {std::move(place),
          percent(time_share),
          count_text(counts[kWarpInstructions]),
          fmt::format("{:.1f}", counts.active_lanes()),
          if_any(counts.global_requests(), fmt::format("{:.1f}", counts.sectors_per_request())),
          if_any(counts.shared_requests() + counts.bank_conflicts(), count_text(counts.bank_conflicts())),
          if_any(counts[kAtomics], count_text(counts[kAtomics])),
          if_any(counts[kBarriers], count_text(counts[kBarriers])),
          std::move(source)};
}

// The lines that take the most time, in the order of the source.
std::string lines_text(const Profile& profile) {
  std::vector<Profile::Line> lines = profile.lines;
  std::ranges::sort(lines, std::greater(), &Profile::Line::time_share);
  lines.resize(std::min(lines.size(), kMostLines));
  std::ranges::sort(lines, {}, &Profile::Line::where);
  Rows rows{{"line", "time", "warp instr", "lanes", "sectors/req", "conflicts", "atomics", "barriers", ""}};
  for (const Profile::Line& line : lines) {
    const std::string source = line.where.ptx.empty() ? report::line_of_file(line.where).value_or("") : line.where.ptx;
    rows.push_back(row_of(report::place_name(line.where), shortened(trimmed(source), kLongestSource), line.time_share,
                          line.counts));
  }
  rows.push_back(row_of("all " + counted(profile.lines.size(), "line"), "", 1, profile.counts));
  return in_columns(rows, "<>>>>>>><", "  ");
}

std::string occupancies_text(const Launches& launches) {
  const std::vector<Profile::Occupancy>& all = launches.profile->occupancies;
  if (all.size() < 2) return "";
  const auto present = std::ranges::find_if(all, [](const auto& row) { return !row.needs.empty(); }) - 1;
  Rows rows{{"blocks per SM", "time", ""}};
  for (const Profile::Occupancy& row : all) {
    rows.push_back({std::to_string(row.blocks_per_sm), time_text(row.estimated_us),
                    &row == &*present ? "as launched" : (row.needs.empty() ? "" : "needs " + row.needs)});
  }
  return '\n' + in_columns(rows, ">><", "  ");
}

std::string details_of(const Launches& launches) {
  const Profile& profile = *launches.profile;
  std::string out = fmt::format("\n{}: {} x {}, bound by {}\n", report::printable(launches.like.kernel), launches.count,
                                time_text(profile.estimated_us), profile.bound);
  out += fact("launch", launch_text(launches));
  out += fact("busy", uses_text(profile));
  out += fact("counts", profile.is_exact
                            ? "exact, for one launch"
                            : "for one launch; sectors and conflicts are scaled from samples (--exact counts all)");
  if (profile.launches < launches.count)
    out += fact("", fmt::format("the figures are from {} of the launches", profile.launches));
  out += '\n' + lines_text(profile) + occupancies_text(launches);
  if (!profile.advice.empty()) out += '\n';
  for (const std::string& advice : profile.advice) out += fact("help:", advice);
  return out;
}

std::string overview_of(std::span<const Launches* const> all, double us) {
  Rows rows{{"share", "launches", "each", "bound", "blocks", "threads", "kernel"}};
  for (const Launches* launches : all.first(std::min(all.size(), kMostListed))) {
    rows.push_back({percent(total_us(launches) / us), std::to_string(launches->count),
                    time_text(launches->profile->estimated_us), launches->profile->bound,
                    std::to_string(launches->like.grid.volume()), std::to_string(launches->like.block.volume()),
                    shortened(launches->like.kernel, kLongestName)});
  }
  const std::string rest =
      all.size() > kMostListed ? fmt::format("  and {} more, which --report lists\n", all.size() - kMostListed) : "";
  return '\n' + in_columns(rows, ">>><>><", "  ") + rest;
}

}  // namespace

std::string profile_text(const report::Report& report, const gpu::Gpu& gpu) {
  std::multimap<double, const Launches*, std::greater<>> by_time;
  std::vector<std::string> unfinished;
  for (const Launches& launches : report.launches()) {
    if (launches.profile) {
      by_time.emplace(total_us(&launches), &launches);
    } else if (unfinished.size() < kMostDetailed) {
      unfinished.push_back(shortened(launches.like.kernel, kLongestName));
    }
  }
  if (by_time.empty()) return "";
  std::vector<const Launches*> all;
  double us = 0;
  for (const auto& [time, launches] : by_time) {
    all.push_back(launches);
    us += time;
  }
  std::string out =
      fmt::format("profile: kernels take an estimated {} on {}{}\n", time_text(us), report::printable(gpu.name),
                  all[0]->profile->is_calibrated ? "" : " (uncalibrated: only the H100 has been measured)");
  if (!unfinished.empty())
    out += fact("without", fmt::format("kernels that did not finish: {}", fmt::join(unfinished, "; ")));
  if (all.size() > 1) out += overview_of(all, us);
  // One kernel with many grids must not crowd the others out.
  std::map<std::string, size_t> shown;
  size_t count = 0;
  for (const Launches* launches : all) {
    if (++shown[launches->like.kernel] <= 2 && count++ < kMostDetailed) out += details_of(*launches);
  }
  return out;
}

}  // namespace gridlock::tools
