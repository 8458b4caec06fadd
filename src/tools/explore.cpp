#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <memory>

#include "explore/conclusion.h"
#include "gpu/catalogue.h"
#include "support/error.h"
#include "support/text.h"
#include "tools/newer_instructions.h"
#include "tools/report_files.h"
#include "tools/verdict_table.h"

namespace gridlock::tools {
namespace {

constexpr uint64_t kMostRuns = 1'000'000'000;

struct Options : RunOptions {
  std::optional<uint64_t> runs;
  std::string shard = "1/1";
};

explore::Budget budget_of(const Options& options) {
  const std::vector<std::string_view> figures = pieces_of(options.shard, '/');
  const auto figure = [&](size_t index) {
    return figures.size() == 2 ? whole_number<uint32_t>(figures[index]).value_or(0) : 0;
  };
  const explore::Shard shard{figure(0), figure(1)};
  if (shard.number == 0 || shard.number > shard.count)
    throw InputError(fmt::format("--shard takes K/N with K from 1 to N, such as 2/8; not {}", options.shard));
  if (options.runs && *options.runs < shard.number)
    throw InputError(fmt::format("shard {} has none of the {} runs; ask for at least {}", options.shard, *options.runs,
                                 shard.count));
  return {options.seed.value_or(0), options.order, options.runs, shard};
}

// A GPU for which the program cannot be built is a row of the table, unless that holds for all.
void require_a_gpu(const std::vector<explore::Target>& targets) {
  if (std::ranges::none_of(targets, &std::string::empty, &explore::Target::refusal))
    throw InputError(targets.front().refusal);
}

std::vector<explore::Target> plan_targets(const Options& options, const std::vector<std::string>& program) {
  const std::vector<gpu::Gpu> gpus = gpu::find_gpus(options.gpu);
  const std::vector<std::string_view> typed = pieces_of(options.gpu, ',');
  const std::string kernel = kernel_pattern(options);
  std::vector<explore::Target> targets;
  for (size_t index = 0; index < gpus.size(); ++index) {
    ProgramOptions own = options;
    if (gpus.size() > 1) own.gpu = typed.size() == gpus.size() ? trimmed(typed[index]) : gpus[index].id;
    explore::Target& target = targets.emplace_back(explore::Target{gpus[index]});
    try {
      target.gpu = chosen_gpu(own);
      target.plan = plan_run(own, target.gpu, program);
      target.plan.kernel = kernel;
    } catch (const InputError& error) {
      target.refusal = error.what();
    }
  }
  require_a_gpu(targets);
  return targets;
}

std::string progress_bar(uint64_t done, uint64_t planned) {
  constexpr uint64_t kWidth = 30;
  const uint64_t filled = kWidth * done / std::max(done, planned);
  return fmt::format("[{}{}] {} of at most {} runs", std::string(filled, '#'), std::string(kWidth - filled, '-'), done,
                     std::max(done, planned));
}

int run(const Options& options, const std::vector<std::string>& program) {
  const explore::Budget budget = budget_of(options);
  ReportFiles files(options, program);
  std::vector<explore::Target> targets = plan_targets(options, program);
  report::Console console;
  explore::Runner runner(options.jobs ? *options.jobs : usable_cores());
  // A single GPU lends its limits to newer code, as in `run`. In a list, it must not seem to pass what it cannot run.
  const auto refusal = [&](const explore::Target& target) {
    const report::Report& first = target.first()->report;
    const bool is_judged = targets.size() > 1 && std::ranges::count(first.findings(), report::Cause::kUnsupported,
                                                                    &report::Finding::cause) == 0;
    return is_judged ? find_newer_instruction(target.plan.command.program, target.gpu, first) : "";
  };
  const auto progress = [&](uint64_t done, uint64_t planned) { console.progress(progress_bar(done, planned)); };
  search(runner, targets, budget, {refusal, progress});
  require_a_gpu(targets);
  console.progress("looking for the simplest schedule of each failure");
  explore::Summary summary = conclude(runner, targets, budget);
  report::Report& report = summary.report;
  report.needs_kernel = true;
  if (files.wants_timeline() && summary.schedule) {
    runner.start(files.recorded(summary.target->plan), *summary.schedule, [](const explore::Trial&) {});
    runner.finish_all();
  }
  console.progress("");
  require_matching_kernel(options, report);

  for (const report::Finding& finding : report.findings()) console.print(finding, report::Role::kFinding);
  for (const report::Finding& note : report.notes()) console.print(note, report::Role::kNote);
  const bool has_printed = !report.findings().empty() || !report.notes().empty();
  const bool no_kernel_ran = say_if_no_kernel_ran(report, console);
  if (!no_kernel_ran) write_all(STDERR_FILENO, (has_printed ? "\n" : "") + verdict_table(report));
  files.write(report, summary.target->gpu);
  return exit_status_of(report);
}

}  // namespace

Action define_explore(CLI::App& verb, const std::vector<std::string>& program) {
  auto options = std::make_shared<Options>();
  add_run_options(verb, *options);
  verb.get_option("--gpu")->description("Ids, names or TOML files with commas between them, or all (default: h100)");
  verb.get_option("--jobs")->description("Runs at a time (default: the cores that this process may use)");
  verb.get_option("--seed")->description("The first seed to try (default: 0)");
  verb.get_option("--time-limit")->description("Stop each run after this long");
  verb.add_option("--runs", options->runs,
                  "Schedules for each GPU (default: until one fails, up to 200 or a few seconds)")
      ->type_name("N")
      ->check(CLI::Range(uint64_t{1}, kMostRuns).description(""));
  verb.add_option("--shard", options->shard, "This machine's share of the schedules, with K from 1 to N")
      ->type_name("K/N");
  return [options, &program] { return run(*options, program); };
}

}  // namespace gridlock::tools
