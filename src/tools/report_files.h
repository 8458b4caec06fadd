#pragma once

#include <chrono>

#include "tools/output_file.h"
#include "tools/run_options.h"

namespace gridlock::tools {

// The files that the options ask for.
class ReportFiles {
 public:
  // Throws InputError now, before a long run, if one cannot be written or would overwrite another, or the program.
  ReportFiles(const RunOptions& options, std::vector<std::string> program);

  [[nodiscard]] bool wants_timeline() const { return logs_.has_value(); }
  // The same run, with its processes keeping logs for the timeline if one is wanted.
  [[nodiscard]] supervisor::Plan recorded(supervisor::Plan plan) const;
  void write(const report::Report& report, const gpu::Gpu& gpu);

 private:
  std::vector<std::string> program_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::optional<OutputFile> json_;
  std::optional<OutputFile> sarif_;
  std::optional<OutputFile> junit_;
  std::optional<OutputFile> page_;
  std::optional<OutputFile> trace_;
  std::optional<ScratchFolder> logs_;
};

}  // namespace gridlock::tools
