#include "tools/run_options.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <set>

#include "gpu/catalogue.h"
#include "schedule/focus.h"
#include "support/error.h"
#include "support/text.h"
#include "tools/choices.h"

namespace gridlock::tools {
namespace {

constexpr unsigned kMostDevices = 64;
constexpr unsigned kMostJobs = 4096;
constexpr double kLongestTimeLimit = 1e9;

CLI::Validator seconds() {
  const auto check = [](const std::string& text) {
    double value = 0;
    const bool is_valid = CLI::detail::lexical_cast(text, value) && value > 0 && value < kLongestTimeLimit;
    return is_valid ? "" : text + " is not a positive number of seconds";
  };
  return {check, ""};
}

CLI::Validator between(unsigned least, unsigned most) { return CLI::Range(least, most).description(""); }

// CLI11 would take "-1" for the largest number.
CLI::Validator whole() {
  return {[](const std::string& text) { return whole_number<uint64_t>(text) ? "" : text + " is not a whole number"; },
          ""};
}

}  // namespace

void add_run_options(CLI::App& verb, RunOptions& options) {
  options.gpu = gpu::kDefaultGpu;
  verb.add_option("--gpu", options.gpu, "An id or name from `gridlock gpus`, or a TOML file (default: h100)")
      ->type_name("ID");
  verb.add_option("--sms", options.sms, "Only N SMs are available, as under MPS")->type_name("N");
  verb.add_option("--devices", options.devices, "N such GPUs")->type_name("N")->check(between(1, kMostDevices));
  verb.add_option("--memory", options.memory_bytes, "Each GPU's memory, such as 512MiB or 16G")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 42).description(""));
  verb.add_option("--jobs", options.jobs, "CPU threads (default: the cores that this process may use)")
      ->type_name("N")
      ->check(between(1, kMostJobs));
  verb.add_option("--seed", options.seed, "One reproducible schedule")->type_name("N")->check(whole());
  verb.add_option_function<std::string>(
          "--order",
          [&options](const std::string& name) {
            options.order = name == "any" ? schedule::Order::kAny : schedule::Order::kIndex;
          },
          "Place blocks in index order, as NVIDIA's GPUs do; or blocks and ready grids in any order, as CUDA allows")
      ->type_name("index|any")
      ->check(one_of({"index", "any"}));
  verb.add_option("--kernel", options.kernel, "Vary the schedule only in the first launch of a kernel that matches")
      ->type_name("REGEX");
  verb.add_option("--check", options.checks, "Also look for races, uninit, leaks, or all")
      ->type_name("LIST")
      ->delimiter(',')
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check(one_of({"races", "uninit", "leaks", "all"}));
  verb.add_option("--suppress", options.suppressions,
                  "Drop the findings that a CAUSE:PATTERN rule names, or a file of them")
      ->type_name("FILE|RULE")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  verb.add_option("--allow", options.allowed, "Causes that are reported as notes and do not fail the run")
      ->type_name("LIST")
      ->delimiter(',')
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check(one_of(report::verdict_names()));
  verb.add_option("--time-limit", options.time_limit, "Stop after this long, and say where everything stands")
      ->type_name("SECONDS")
      ->check(seconds());
  verb.add_flag("--require-kernel", options.requires_kernel,
                "Fail with status 125 if no kernel ran, as explore always does");
  verb.add_option("--report", options.report, "Write the JSON report")->type_name("FILE");
  verb.add_option("--sarif", options.sarif, "Write the findings as SARIF, for a code host")->type_name("FILE");
  verb.add_option("--junit", options.junit, "Write the verdicts as JUnit XML, for a CI system")->type_name("FILE");
  verb.add_option("--timeline", options.timeline, "Write a page that shows the SMs at work")->type_name("FILE");
  verb.add_option("--trace", options.trace, "Write the same as Chrome trace JSON, for Perfetto")->type_name("FILE");
  verb.add_option("--nvcc-flags", options.nvcc_flags, "More flags for compiling a .cu file")->type_name("'FLAGS'");
}

std::string kernel_pattern(const RunOptions& options) {
  if (options.kernel) schedule::kernel_matcher(*options.kernel);
  return options.kernel.value_or("");
}

void require_matching_kernel(const RunOptions& options, const report::Report& report) {
  constexpr size_t kMostNamed = 8;
  if (!options.kernel || report.outcome() != report::Outcome::kPass) return;
  std::set<std::string> kernels;
  for (const auto& [like, count, profile] : report.launches()) kernels.insert(like.kernel);
  if (kernels.empty() || std::ranges::any_of(kernels, schedule::kernel_matcher(*options.kernel))) return;
  const auto last = std::next(kernels.begin(), static_cast<ptrdiff_t>(std::min(kernels.size(), kMostNamed)));
  throw InputError(fmt::format("--kernel '{}' matches no kernel that the program launched: {}{}", *options.kernel,
                               fmt::join(kernels.begin(), last, ", "), last == kernels.end() ? "" : " and more"));
}

bool say_if_no_kernel_ran(report::Report& report, report::Console& console) {
  if (!report.launches().empty() || report.outcome() != report::Outcome::kPass) return false;
  const report::Finding note{.message = "no kernel ran, so nothing was checked"};
  report.add_note(note);
  console.print(note, report::Role::kNote);
  return true;
}

int exit_status_of(const report::Report& report) {
  const report::Outcome outcome = report.outcome();
  if (outcome != report::Outcome::kPass) return report::exit_status_of(outcome);
  return report.needs_kernel && report.launches().empty() ? report::kCannotStart : report.program_exit.value_or(0);
}

}  // namespace gridlock::tools
