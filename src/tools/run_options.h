// What the verbs that run a program have in common: their options, and how they end.
#pragma once

#include "report/console.h"
#include "report/report.h"
#include "tools/planning.h"
#include "tools/verbs.h"

namespace gridlock::tools {

struct RunOptions : ProgramOptions {
  std::optional<uint64_t> seed;
  std::optional<schedule::Order> order;
  std::optional<std::string> kernel;
  bool requires_kernel = false;
  std::string report;
  std::string sarif;
  std::string junit;
  std::string timeline;
  std::string trace;
};

void add_run_options(CLI::App& verb, RunOptions& options);

// The pattern of --kernel, or an empty one. Throws InputError if it is malformed.
std::string kernel_pattern(const RunOptions& options);
// Throws InputError if the run passed, and launched kernels, but none that --kernel names.
void require_matching_kernel(const RunOptions& options, const report::Report& report);

// Returns whether none did.
bool say_if_no_kernel_ran(report::Report& report, report::Console& console);
int exit_status_of(const report::Report& report);

}  // namespace gridlock::tools
