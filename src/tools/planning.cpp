#include "tools/planning.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "binary/device_code.h"
#include "gpu/catalogue.h"
#include "session/settings.h"
#include "support/numbers.h"
#include "support/process.h"
#include "support/text.h"
#include "takeover/linkage.h"
#include "tools/cuda_source.h"
#include "tools/environment.h"
#include "tools/installation.h"
#include "tools/project_file.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;

fs::path find_executable(const std::string& name) {
  if (name == "nvidia-smi") return library_folder() / "bin" / name;  // first on the PATH that the program gets
  if (auto found = find_program(name)) return *found;
  const bool is_path = name.find('/') != std::string::npos;
  std::error_code unreadable;
  if (!fs::exists(name, unreadable)) {
    throw InputError(fmt::format("cannot run {}: {}", name, is_path ? "no such file" : "no such command on PATH"));
  }
  if (fs::is_directory(name, unreadable)) throw InputError(fmt::format("cannot run {}: it is a folder", name));
  if (access(name.c_str(), X_OK) == 0) {
    throw InputError(fmt::format("cannot run {0}: no such command on PATH; did you mean ./{0}?", name));
  }
  throw InputError(fmt::format("cannot run {}: it is not executable. Give an executable or a .cu file", name));
}

// What is wrong with the program's own file is better said before it starts.
void check_executable(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) return;
  const MappedFile file(path);
  if (!binary::Elf::is_elf(file.bytes())) return;
  try {
    const binary::Elf elf(file.bytes());
    const takeover::Linkage linkage = takeover::linkage_of(elf);
    if (linkage == takeover::Linkage::kStripped) throw InputError(takeover::explain_stripped("it"));
    if (linkage == takeover::Linkage::kStatic && elf.find(".interp") == nullptr) {
      throw InputError("it loads no libraries, so gridlock cannot get into it. Link it without -static");
    }
    binary::require_ptx(binary::images_in_file(path));
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot run {}: {}", path.string(), error.what()));
  }
}

std::vector<std::string> variables_for(const ProgramOptions& options, const gpu::Gpu& gpu) {
  const session::Settings settings{.gpu = gpu::to_toml(gpu),
                                   .devices = options.devices,
                                   .jobs = options.jobs ? *options.jobs : usable_cores(),
                                   .checks = options.checks,
                                   .profiles = options.profiles,
                                   .counts_exactly = options.counts_exactly,
                                   .cache = cache_folder(),
                                   .compiler = compiler_helper()};
  std::vector<std::string> variables = settings.to_environment();
  std::ranges::move(program_environment(!options.checks.empty()), std::back_inserter(variables));
  return variables;
}

// With only the options that can change a verdict.
std::vector<std::string> replay_command(const ProgramOptions& options, const std::vector<std::string>& program) {
  std::vector<std::string> words{"gridlock", "run", "--gpu", options.gpu};
  if (options.sms) words.insert(words.end(), {"--sms", std::to_string(*options.sms)});
  if (options.devices != 1) words.insert(words.end(), {"--devices", std::to_string(options.devices)});
  if (options.memory_bytes) words.insert(words.end(), {"--memory", std::to_string(*options.memory_bytes)});
  if (!options.checks.empty()) words.insert(words.end(), {"--check", fmt::to_string(fmt::join(options.checks, ","))});
  if (!options.nvcc_flags.empty()) words.insert(words.end(), {"--nvcc-flags", options.nvcc_flags});
  if (find_project_file()) words.emplace_back("--no-config");
  words.emplace_back("--");
  words.insert(words.end(), program.begin(), program.end());
  return words;
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t mask;
  unsigned cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
  const std::string limit = try_read_file("/sys/fs/cgroup/cpu.max").value_or("");
  if (const auto figures = pieces_of(trimmed(limit), ' '); figures.size() == 2) {
    const auto quota = whole_number<unsigned>(figures[0]);
    const auto period = whole_number<unsigned>(figures[1]);
    if (quota && period) cores = std::min(cores, divide_up(*quota, *period));
  }
  return cores;
}

gpu::Gpu chosen_gpu(const ProgramOptions& options) {
  gpu::Gpu gpu = gpu::find_gpu(options.gpu);
  if (options.memory_bytes) gpu.memory_bytes = *options.memory_bytes;
  return options.sms ? gpu::with_sms(std::move(gpu), *options.sms) : gpu;
}

supervisor::Plan plan_run(const ProgramOptions& options, const gpu::Gpu& gpu, const std::vector<std::string>& program) {
  if (program.empty()) throw InputError("no program to run. Name an executable, a .cu file or a command");
  const std::string& name = program.front();
  if (!options.nvcc_flags.empty() && !is_cuda_source(name)) {
    throw InputError(fmt::format("--nvcc-flags is for a .cu file, and {} is not one", name));
  }
  supervisor::Plan plan{.command = {.arguments = program, .variables = variables_for(options, gpu)},
                        .journal = {.replay = replay_command(options, program)}};
  plan.command.program =
      is_cuda_source(name) ? build_cuda_source(name, gpu.arch.cc.number(), options.nvcc_flags) : find_executable(name);
  check_executable(plan.command.program);
  for (const std::string& cause : options.allowed) plan.journal.allowed.insert(report::cause_named(cause).value());
  for (const std::string& given : options.suppressions) {
    const bool is_rule = report::Suppressions::is_rule(given);
    plan.journal.suppressions.add(is_rule ? given : read_file(given), is_rule ? "--suppress" : given);
  }
  if (options.time_limit) plan.time_limit.emplace(*options.time_limit);
  return plan;
}

}  // namespace gridlock::tools
