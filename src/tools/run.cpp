#include <CLI/App.hpp>
#include <memory>

#include "supervisor/supervisor.h"
#include "support/error.h"
#include "tools/run_options.h"

namespace gridlock::tools {
namespace {

struct Options : RunOptions {
  std::optional<std::string> decisions;
};

// Any order needs something to choose it, so it implies the first seed.
std::optional<schedule::Schedule> schedule_of(const Options& options) {
  if (!options.seed && options.order != schedule::Order::kAny) return std::nullopt;
  schedule::Schedule chosen{options.seed.value_or(0), options.order.value_or(schedule::Order::kIndex)};
  if (!options.decisions) return chosen;
  chosen.decisions = schedule::parse_decisions(*options.decisions);
  if (!chosen.decisions)
    throw InputError("--decisions takes a list as `gridlock explore` prints it, or none; not " + *options.decisions);
  return chosen;
}

supervisor::Result run_to_end(const supervisor::Plan& plan) {
  supervisor::Supervisor supervisor;
  supervisor.start(plan);
  return supervisor.next_result().second;
}

int run(const Options& options, const std::vector<std::string>& program) {
  const gpu::Gpu gpu = chosen_gpu(options);
  const std::optional<schedule::Schedule> schedule = schedule_of(options);
  const std::string kernel = kernel_pattern(options);
  ReportFiles files(options);
  supervisor::Plan plan = files.recorded(plan_run(options, gpu, program));
  plan.kernel = kernel;
  if (schedule) plan = with_schedule(std::move(plan), *schedule);
  report::Console console;
  plan.journal.console = &console;

  supervisor::Result result = run_to_end(plan);
  report::Report& report = result.report;
  console.progress("");
  report.gpu = gpu.id;
  require_matching_kernel(options, report);
  say_if_no_kernel_ran(report, console);
  files.write(report, gpu);

  if (result.signal != 0 && report.outcome() >= report::Outcome::kTimeLimit) supervisor::die_by(result.signal);
  return exit_status_of(report);
}

}  // namespace

Action define_run(CLI::App& verb, const std::vector<std::string>& program) {
  auto options = std::make_shared<Options>();
  add_run_options(verb, *options);
  verb.add_option("--decisions", options->decisions,
                  "Take only these of the seed's decisions, as a replay command lists them")
      ->type_name("LIST")
      ->needs("--seed");
  verb.get_option("--kernel")->needs("--seed");
  return [options, &program] { return run(*options, program); };
}

}  // namespace gridlock::tools
