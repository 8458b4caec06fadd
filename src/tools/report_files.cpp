#include "tools/report_files.h"

#include <fmt/core.h>

#include <map>

#include "report/json.h"
#include "report/junit.h"
#include "report/printable.h"
#include "report/sarif.h"
#include "session/settings.h"
#include "support/error.h"
#include "timeline/timeline.h"
#include "tools/cuda_source.h"

namespace gridlock::tools {

ReportFiles::ReportFiles(const RunOptions& options, std::vector<std::string> program) : program_(std::move(program)) {
  std::map<std::filesystem::path, std::string> uses;
  std::error_code unreadable;
  if (!program_.empty() && program_.front().find('/') != std::string::npos)
    uses[std::filesystem::canonical(program_.front(), unreadable)] = "the program";
  const auto open = [&](std::optional<OutputFile>& file, std::string_view option, const std::string& name) {
    if (name.empty()) return;
    // After an option whose FILE was forgotten, the program's name takes its place.
    if (is_cuda_source(name))
      throw InputError(
          fmt::format("{} would overwrite {}, a source file: name a file to write after it", option, name));
    if (file.emplace(name).is_stream()) return;
    const auto [use, is_new] = uses.emplace(file->path(), fmt::format("the file of {}", option));
    if (!is_new)
      throw InputError(fmt::format("{} would overwrite {}, which is {}: name another file", option, name, use->second));
  };
  open(json_, "--report", options.report);
  open(sarif_, "--sarif", options.sarif);
  open(junit_, "--junit", options.junit);
  open(page_, "--timeline", options.timeline);
  open(trace_, "--trace", options.trace);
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
