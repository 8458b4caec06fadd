#include <fmt/core.h>

#include <CLI/App.hpp>
#include <memory>

#include "supervisor/supervisor.h"
#include "support/error.h"
#include "support/process.h"
#include "tools/profile_text.h"
#include "tools/report_files.h"

namespace gridlock::tools {
namespace {

struct Options : RunOptions {
  std::optional<std::string> decisions;
  bool debugs = false;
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

// With one thread, warps reach a breakpoint in order. Only machine code has source lines.
supervisor::Command under_gdb(supervisor::Command command) {
  const auto gdb = find_program("gdb");
  if (!gdb) throw InputError("--gdb needs gdb on PATH");
  command.arguments.front() = std::exchange(command.program, *gdb);
  command.arguments.insert(command.arguments.begin(), {"gdb", "--quiet", "-ex", "set breakpoint pending on", "--args"});
  command.variables.insert(command.variables.end(), {"GRIDLOCK_DEBUG=1", "GRIDLOCK_INTERPRET=0", "GRIDLOCK_JOBS=1"});
  return command;
}

supervisor::Result run_to_end(const supervisor::Plan& plan) {
  supervisor::Supervisor supervisor;
  supervisor.start(plan);
  return supervisor.next_result().second;
}

int run(const Options& options, const std::vector<std::string>& program) {
  if (options.gpu == "all" || (options.gpu.find(',') != std::string::npos && !options.gpu.ends_with(".toml")))
    throw InputError(
        fmt::format("only `gridlock explore` takes several GPUs; choose one in place of '{}'", options.gpu));
  const gpu::Gpu gpu = chosen_gpu(options);
  const std::optional<schedule::Schedule> schedule = schedule_of(options);
  const std::string kernel = kernel_pattern(options);
  ReportFiles files(options, program);
  supervisor::Plan plan = files.recorded(plan_run(options, gpu, program));
  plan.kernel = kernel;
  if (schedule) plan = with_schedule(std::move(plan), *schedule);
  if (options.debugs) plan.command = under_gdb(std::move(plan.command));
  report::Console console;
  if (options.debugs) console.forgo_progress();
  plan.journal.console = &console;

  supervisor::Result result = run_to_end(plan);
  report::Report& report = result.report;
  console.progress("");
  report.gpu = gpu.id;
  report.needs_kernel = options.requires_kernel;
  require_matching_kernel(options, report);
  say_if_no_kernel_ran(report, console);
  if (options.profiles) console.write(profile_text(report, gpu));
  files.write(report, gpu);

  if (result.signal != 0 && report.outcome() >= report::Outcome::kTimeLimit) supervisor::die_by(result.signal);
  return exit_status_of(report);
}

Action define_single_run(CLI::App& verb, const std::vector<std::string>& program,
                         const std::shared_ptr<Options>& options) {
  add_run_options(verb, *options);
  verb.add_option("--decisions", options->decisions,
                  "Take only these of the seed's decisions, as a replay command lists them")
      ->type_name("LIST")
      ->needs("--seed");
  verb.add_flag("--gdb", options->debugs, "Start the program under gdb, which can stop at a kernel's source lines");
  verb.get_option("--kernel")->needs("--seed");
  return [options, &program] { return run(*options, program); };
}

}  // namespace

Action define_run(CLI::App& verb, const std::vector<std::string>& program) {
  return define_single_run(verb, program, std::make_shared<Options>());
}

Action define_profile(CLI::App& verb, const std::vector<std::string>& program) {
  auto options = std::make_shared<Options>();
  options->profiles = true;
  verb.add_flag("--exact", options->counts_exactly,
                "Count the sectors and bank conflicts of every request, however long it takes");
  return define_single_run(verb, program, options);
}

}  // namespace gridlock::tools
