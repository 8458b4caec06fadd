#include "timeline/timeline.h"

#include <algorithm>
#include <set>

#include "timeline/replay.h"
#include "timeline/wait_graph.h"

namespace gridlock::timeline {
namespace {

namespace fs = std::filesystem;

using Profiles = std::map<std::tuple<std::string_view, Dim3, Dim3, uint32_t, uint64_t>, const report::Profile*>;

Profiles profiles_in(const report::Report& report) {
  Profiles profiles;
  for (const auto& [like, count, profile] : report.launches()) {
    if (profile) profiles[{like.kernel, like.grid, like.block, like.registers, like.shared_bytes}] = &*profile;
  }
  return profiles;
}

Chart draw(const Log& log, const gpu::Gpu& gpu, const Profiles& profiles) {
  const History history(log);
  Chart chart{.process = history.process,
              .shapes = history.shapes,
              .calls = history.calls,
              .is_hung = history.hung.has_value(),
              .is_cut_short = log.is_cut_short()};
  for (const Shape& shape : chart.shapes) {
    const auto found =
        profiles.find({shape.kernel, shape.grid, shape.block, shape.needs.registers, shape.needs.shared()});
    chart.profiles.push_back(found == profiles.end() ? nullptr : found->second);
  }
  for (const Operation& operation : history.operations) {
    chart.launches += operation.arrived ? 1 : 0;
    chart.launches_as_run += operation.as_run ? 1 : 0;
  }
  Rows rows(chart.rows, gpu.sms);
  replay(log, history, gpu, rows, chart);
  chart.waits = graph_of_waits(history, rows);
  assign_lanes(chart);
  return chart;
}

}  // namespace

std::vector<Chart> draw_charts(const fs::path& logs, const gpu::Gpu& gpu, const report::Report& report) {
  std::error_code removed_by_program;
  const std::set<fs::path> files(fs::directory_iterator(logs, removed_by_program), {});
  const Profiles profiles = profiles_in(report);
  std::vector<Chart> charts;
  for (const fs::path& file : files) {
    Chart chart = draw(Log(file), gpu, profiles);
    if (std::ranges::count(chart.rows, Row::Kind::kStream, &Row::kind) > 0) charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace gridlock::timeline
