// What the verbs that run a program have in common: their options, and how they end.
#pragma once

#include "report/console.h"
#include "report/report.h"
#include "tools/output_file.h"
#include "tools/planning.h"
#include "tools/verbs.h"

namespace gridlock::tools {

struct RunOptions : ProgramOptions {
  std::optional<uint64_t> seed;
  std::optional<schedule::Order> order;
  std::optional<std::string> kernel;
  std::string report;
  std::string timeline;
  std::string trace;
};

void add_run_options(CLI::App& verb, RunOptions& options);

// The files that the options ask for.
class ReportFiles {
 public:
  // Throws InputError now, before a long run, if one cannot be written.
  explicit ReportFiles(const RunOptions& options);

  [[nodiscard]] bool wants_timeline() const { return logs_.has_value(); }
  // The same run, with its processes keeping logs for the timeline if one is wanted.
  [[nodiscard]] supervisor::Plan recorded(supervisor::Plan plan) const;
  void write(const report::Report& report, const gpu::Gpu& gpu);

 private:
  std::optional<OutputFile> json_;
  std::optional<OutputFile> page_;
  std::optional<OutputFile> trace_;
  std::optional<ScratchFolder> logs_;
};

// The pattern of --kernel, or an empty one. Throws InputError if it is malformed.
std::string kernel_pattern(const RunOptions& options);
// Throws InputError if the run passed, and launched kernels, but none that --kernel names.
void require_matching_kernel(const RunOptions& options, const report::Report& report);

// Returns whether none did.
bool say_if_no_kernel_ran(report::Report& report, report::Console& console);
int exit_status_of(const report::Report& report);

}  // namespace gridlock::tools
