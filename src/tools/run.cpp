#include <CLI/App.hpp>
#include <map>
#include <memory>

#include "gpu/catalogue.h"
#include "report/json.h"
#include "supervisor/supervisor.h"
#include "tools/output_file.h"
#include "tools/planning.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

constexpr unsigned kMostDevices = 64;
constexpr unsigned kMostJobs = 4096;
constexpr double kLongestTimeLimit = 1e9;

struct RunOptions : ProgramOptions {
  std::string report;
};

CLI::Validator seconds() {
  const auto check = [](const std::string& text) {
    double value = 0;
    const bool is_valid = CLI::detail::lexical_cast(text, value) && value > 0 && value < kLongestTimeLimit;
    return is_valid ? "" : text + " is not a positive number of seconds";
  };
  return {check, ""};
}

CLI::Validator between(unsigned least, unsigned most) { return CLI::Range(least, most).description(""); }

void add_options(CLI::App& verb, RunOptions& options) {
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
  verb.add_option("--allow", options.allowed, "Causes that are reported as notes and do not fail the run")
      ->type_name("LIST")
      ->delimiter(',')
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check(CLI::IsMember(report::verdict_names()).description(""));
  verb.add_option("--time-limit", options.time_limit, "Stop after this long, and say where everything stands")
      ->type_name("SECONDS")
      ->check(seconds());
  verb.add_option("--report", options.report, "Write the JSON report")->type_name("FILE");
  verb.add_option("--nvcc-flags", options.nvcc_flags, "More flags for compiling a .cu file")->type_name("'FLAGS'");
}

void say_if_no_kernel_ran(report::Report& report, report::Console& console) {
  if (!report.launches().empty() || report.outcome() != report::Outcome::kPass) return;
  const report::Finding note{.message = "no kernel ran, so nothing was checked"};
  report.add_note(note);
  console.print(note, report::Role::kNote);
}

supervisor::Result run_to_end(const supervisor::Plan& plan) {
  supervisor::Supervisor supervisor;
  supervisor.start(plan);
  return supervisor.next_result().second;
}

int run(const RunOptions& options, const std::vector<std::string>& program) {
  const gpu::Gpu gpu = chosen_gpu(options);
  const auto report_file = options.report.empty() ? std::nullopt : std::make_optional<OutputFile>(options.report);
  supervisor::Plan plan = plan_run(options, gpu, program);
  report::Console console;
  plan.journal.console = &console;

  auto [report, signal] = run_to_end(plan);
  console.progress("");
  report.gpu = gpu.id;
  say_if_no_kernel_ran(report, console);
  if (report_file) report_file->write(report::to_json_text(report));

  const report::Outcome outcome = report.outcome();
  if (signal != 0 && outcome >= report::Outcome::kTimeLimit) supervisor::die_by(signal);
  return outcome == report::Outcome::kPass ? report.program_exit.value_or(0) : report::exit_status_of(outcome);
}

}  // namespace

Action define_run(CLI::App& verb, const std::vector<std::string>& program) {
  auto options = std::make_shared<RunOptions>();
  add_options(verb, *options);
  return [options, &program] { return run(*options, program); };
}

}  // namespace gridlock::tools
