#include "tools/report_files.h"

#include <fmt/core.h>

#include "report/json.h"
#include "report/junit.h"
#include "report/printable.h"
#include "report/sarif.h"
#include "session/settings.h"
#include "timeline/timeline.h"

namespace gridlock::tools {

ReportFiles::ReportFiles(const RunOptions& options, std::vector<std::string> program) : program_(std::move(program)) {
  if (!options.report.empty()) json_.emplace(options.report);
  if (!options.sarif.empty()) sarif_.emplace(options.sarif);
  if (!options.junit.empty()) junit_.emplace(options.junit);
  if (!options.timeline.empty()) page_.emplace(options.timeline);
  if (!options.trace.empty()) trace_.emplace(options.trace);
  if (page_ || trace_) logs_.emplace();
}

supervisor::Plan ReportFiles::recorded(supervisor::Plan plan) const {
  if (logs_) {
    plan.command.variables.push_back(
        fmt::format("{}={}", session::kTimelineVariable, std::filesystem::absolute(logs_->path()).string()));
  }
  return plan;
}

void ReportFiles::write(const report::Report& report, const gpu::Gpu& gpu) {
  if (json_) json_->write(report::to_json_text(report));
  if (sarif_) sarif_->write(report::to_sarif(report, std::filesystem::current_path(), program_.front()));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began_;
  if (junit_) junit_->write(report::to_junit(report, report::shell_text(program_), took.count()));
  if (!logs_) return;
  std::vector<timeline::Chart> charts = timeline::draw_charts(logs_->path(), gpu, report);
  logs_.reset();  // now, since gridlock may be about to die by the program's signal
  if (trace_) trace_->write(timeline::to_trace(charts));
  if (page_) page_->write(timeline::to_page(std::move(charts), gpu, report));
}

}  // namespace gridlock::tools
