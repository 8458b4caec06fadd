#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <memory>

#include "binary/elf.h"
#include "binary/toolkit.h"
#include "gpu/catalogue.h"
#include "report/report.h"
#include "support/error.h"
#include "support/files.h"
#include "support/host_blas.h"
#include "support/process.h"
#include "support/wording.h"
#include "tools/columns.h"
#include "tools/installation.h"
#include "tools/needs.h"
#include "tools/planning.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kAddressesNeeded = uint64_t{9} << 40;

struct Check {
  std::string subject;
  bool holds;
  std::string text;  // what was found, or else the fix
  bool essential = true;
};

Check check_library(const char* subject, const fs::path& file) {
  const bool exists = fs::exists(file);
  return {subject, exists, file.string() + (exists ? "" : " is missing; build or install gridlock again")};
}

// Starting it shows whether it suits the C library.
Check check_compiler() {
  const std::string helper = compiler_helper();
  if (access(helper.c_str(), X_OK) != 0)
    return {"compiler", false, helper + " is missing; build or install gridlock again"};
  constexpr int kLoaderFailed = 127;
  const ProcessResult result = run_process({helper});
  if (result.status != kLoaderFailed) return {"compiler", true, helper};
  return {"compiler", false, result.errors.substr(0, result.errors.find('\n')) + "; build gridlock on this machine"};
}

Check check_cache() {
  const std::string folder = cache_folder();
  return {"cache", !folder.empty(), folder.empty() ? kNoCacheFolder : folder, false};
}

Check check_addresses() {
  rlimit limit{};
  const bool suffices = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur >= kAddressesNeeded;
  return {"addresses", suffices,
          suffices ? "enough for device memory" : "cudaMalloc may fail early; run ulimit -v unlimited", false};
}

Check check_tool(const char* name, std::string_view use) {
  const auto path = binary::find_toolkit_program(name);
  return {name, path.has_value(), path ? path->string() : fmt::format("{}; put it on PATH, or set CUDA_HOME", use),
          false};
}

Check check_blas() {
  const bool opens = dlopen(kHostBlas, RTLD_LAZY | RTLD_LOCAL) != nullptr;
  return {"BLAS", opens, opens ? kHostBlas : fmt::format("only cuBLAS needs it; {}", kHostBlasFix), false};
}

bool examine_machine() {
  const Check checks[] = {check_library("runtime", runtime_library()),
                          check_library("driver", driver_library()),
                          check_compiler(),
                          check_cache(),
                          check_addresses(),
                          check_tool("nvcc", "only .cu files need it"),
                          check_tool("ptxas", "without it, some register counts are estimates"),
                          check_blas()};
  std::vector<std::vector<std::string>> rows;
  for (const Check& check : checks) rows.push_back({check.holds ? "ok" : "lacks", check.subject, check.text});
  fmt::print("this machine\n{}", in_columns(rows, "<<<", "  "));
  return std::ranges::all_of(checks, [](const Check& check) { return check.holds || !check.essential; });
}

// Libraries and PTX files can be examined too, though they cannot be run.
fs::path file_to_examine(const ProgramOptions& options, const gpu::Gpu& gpu, const std::string& name) {
  const fs::path extension = fs::path(name).extension();
  if (extension == ".ptx" || extension == ".o" || extension == ".so") return name;
  fs::path file = plan_run(options, gpu, {name}).command.program;
  if (!binary::Elf::is_elf(MappedFile(file).bytes())) {
    throw InputError(fmt::format("{} is a script; name the CUDA program or library that it uses", name));
  }
  return file;
}

bool examine_program(const ProgramOptions& options, const std::string& name) {
  const gpu::Gpu gpu = chosen_gpu(options);
  const Needs needs = needs_of(file_to_examine(options, gpu, name), gpu);
  fmt::print("\n{} on {}: {}\n", name, gpu.id, counted(needs.kernels, "kernel"));
  for (const auto& [lack, kernels] : needs.of_kernels) {
    const std::string others = kernels.size() > 1 ? " and " + counted(kernels.size() - 1, "other kernel") : "";
    fmt::print("  lacks  {}\n         in {}{}\n", lack, *kernels.begin(), others);
  }
  for (const std::string& function : needs.functions) fmt::print("  lacks  the function {}\n", function);
  const bool complete = needs.of_kernels.empty() && needs.functions.empty();
  fmt::print("  {}\n", complete
                           ? "ok     gridlock has every instruction and function that this file names"
                           : "A run ends as `unsupported` only if it launches such a kernel or calls such a function.");
  return complete;
}

}  // namespace

Action define_doctor(CLI::App& verb) {
  auto options = std::make_shared<ProgramOptions>(ProgramOptions{.gpu = std::string(gpu::kDefaultGpu)});
  auto program = std::make_shared<std::string>();
  verb.add_option("PROGRAM", *program, "An executable, a library, a .cu file or a PTX file");
  verb.add_option("--gpu", options->gpu, "The GPU to choose its code for (default: h100)")->type_name("ID");
  verb.add_option("--nvcc-flags", options->nvcc_flags, "More flags for compiling a .cu file")->type_name("'FLAGS'");
  return [options, program]() -> int {
    if (!examine_machine()) return report::kCannotStart;
    if (program->empty() || examine_program(*options, *program)) return 0;
    return report::exit_status_of(report::Outcome::kUnsupported);
  };
}

}  // namespace gridlock::tools
