// gridlock occupancy [OPTION...] [FILE]
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <memory>
#include <optional>

#include "binary/device_code.h"
#include "binary/symbols.h"
#include "gpu/catalogue.h"
#include "ptx/program.h"
#include "support/error.h"
#include "support/text.h"
#include "tools/cuda_source.h"
#include "tools/fit.h"
#include "tools/installation.h"
#include "tools/verbs.h"

namespace gridlock::tools {
namespace {

constexpr uint32_t kAssumedThreads = 256;

struct Options {
  std::optional<std::string> file;
  std::string gpus{gpu::kDefaultGpu};
  std::string nvcc_flags;
  std::optional<uint32_t> sms, threads, registers, shared, barriers, cluster;
  uint32_t dynamic_shared = 0;
  int carveout = gpu::kDefaultCarveout;
  std::optional<uint64_t> grid;
  bool json = false;
};

// What is typed in wins over what a file says.
FitQuestion question_about(const Options& options, const binary::Resources& resources, const ptx::Function* ptx) {
  const ptx::Function declared = ptx != nullptr ? *ptx : ptx::Function{};
  const std::optional<Dim3> bound = declared.required_threads ? declared.required_threads : declared.max_threads;
  FitQuestion question{.grid = options.grid};
  if (bound) question.max_threads = bound->volume();
  question.cluster_blocks =
      options.cluster.value_or(declared.required_cluster ? declared.required_cluster->volume() : 0);
  question.needs = {.threads = options.threads.value_or(question.max_threads.value_or(kAssumedThreads)),
                    .registers = options.registers.value_or(resources.registers),
                    .static_shared = options.shared.value_or(resources.shared_bytes),
                    .dynamic_shared = options.dynamic_shared,
                    .parameter_bytes = declared.parameter_bytes,
                    .barriers = options.barriers.value_or(resources.barriers),
                    .carveout = options.carveout};
  if (!options.threads && !bound) question.notes.emplace_back("the block size is assumed; give it with --threads");
  if (!options.registers && resources.estimated) {
    question.notes.emplace_back("the register count is an estimate: it comes from another architecture");
  }
  return question;
}

// PTX adds launch bounds and cluster sizes, but machine code alone gives an answer.
std::optional<ptx::Program> ptx_of(binary::DeviceCode& code) {
  try {
    return ptx::Program(code.ptx().modules);
  } catch (const std::runtime_error&) {  // none, or none that gridlock can read
    return std::nullopt;
  }
}

std::vector<Fit> fits_of_file(const Options& options, const gpu::Gpu& gpu) {
  const unsigned sm = gpu.arch.cc.number();
  std::filesystem::path path = *options.file;
  if (is_cuda_source(path)) path = build_cuda_source(path, sm, options.nvcc_flags);
  std::vector<Fit> fits;
  for (const binary::Image& image : binary::images_in_file(path)) {
    binary::DeviceCode code(image, {.sm = sm, .max_registers = gpu.arch.regs_per_thread, .cache = cache_folder()});
    const std::optional<ptx::Program> program = ptx_of(code);
    for (const auto& [symbol, resources] : code.kernels()) {
      FitQuestion question = question_about(options, resources, program ? program->find_kernel(symbol) : nullptr);
      question.kernel = binary::demangle(symbol);
      fits.push_back(fit_on(gpu, std::move(question)));
    }
  }
  if (fits.empty()) throw InputError(fmt::format("{} has no kernels", *options.file));
  return fits;
}

std::vector<Fit> fits_on(gpu::Gpu gpu, const Options& options, bool among_others) {
  // Among several GPUs, the smaller ones keep what they have.
  if (options.sms) gpu = with_sms(gpu, among_others ? std::min(*options.sms, gpu.sms) : *options.sms);
  if (options.file) return fits_of_file(options, gpu);
  return {fit_on(gpu, question_about(options, {}, nullptr))};
}

std::string text_of(const std::vector<Fit>& fits, bool several_gpus) {
  std::vector<std::string> sections;
  if (several_gpus) {
    std::map<std::string, std::vector<Fit>> by_kernel;
    for (const Fit& fit : fits) by_kernel[fit.question.kernel].push_back(fit);
    for (const auto& [kernel, on_each_gpu] : by_kernel) sections.push_back(fit_table(on_each_gpu));
  } else {
    std::ranges::transform(fits, std::back_inserter(sections), fit_details);
  }
  return fmt::to_string(fmt::join(sections, "\n"));
}

std::string answer(const Options& options) {
  if (!options.file && !options.threads)
    throw InputError("give a block's size with --threads N, or a FILE with kernels");
  const std::vector<gpu::Gpu> gpus = gpu::find_gpus(options.gpus);
  const bool several_gpus = gpus.size() > 1;
  std::vector<Fit> fits;
  for (const gpu::Gpu& gpu : gpus) std::ranges::move(fits_on(gpu, options, several_gpus), std::back_inserter(fits));
  if (!options.json) return text_of(fits, several_gpus);
  return options.file || several_gpus ? fit_json(fits) : fit_json(fits.front());
}

// CLI11 would read "0256" as octal.
std::string to_plain_decimal(std::string& text) {
  const std::optional<int64_t> number = whole_number<int64_t>(text);
  if (!number) return text + " is not a whole number";
  text = std::to_string(*number);
  return "";
}

}  // namespace

Action define_occupancy(CLI::App& verb) {
  const auto options = std::make_shared<Options>();
  const auto from = [](int64_t least, int64_t most = INT32_MAX) {
    return CLI::Validator(to_plain_decimal, "") & CLI::Range(least, most).description("");
  };
  const CLI::Validator bytes = CLI::AsSizeValue(false).description("");
  verb.add_option("FILE", options->file, "An executable, library, .cu, PTX or cubin file, whose kernels to examine");
  verb.add_option("--gpu", options->gpus,
                  "An id, product name or TOML file; several, with commas; or all (default h100)")
      ->type_name("ID");
  verb.add_option("--sms", options->sms, "Only N SMs are available")->type_name("N")->transform(from(1));
  verb.add_option("--threads", options->threads, "Threads per block")->type_name("N")->transform(from(1));
  verb.add_option("--registers", options->registers, "Registers per thread")->type_name("N")->transform(from(0));
  verb.add_option("--shared", options->shared, "Static shared memory per block, such as 4096 or 48KiB")
      ->type_name("BYTES")
      ->transform(bytes)
      ->check(from(0));
  verb.add_option("--dynamic-shared", options->dynamic_shared, "Dynamic shared memory per block")
      ->type_name("BYTES")
      ->transform(bytes)
      ->check(from(0));
  verb.add_option("--carveout", options->carveout, "The preferred shared-memory carve-out; -1 is the default")
      ->type_name("PERCENT")
      ->transform(from(-1, 100));
  verb.add_option("--barriers", options->barriers, "Named barriers, as ptxas -v counts them")
      ->type_name("N")
      ->transform(from(0, 16));
  verb.add_option("--cluster", options->cluster, "Blocks per cluster")->type_name("N")->transform(from(1));
  verb.add_option("--grid", options->grid, "Blocks in the grid, to count its waves")
      ->type_name("N")
      ->transform(from(1, INT64_MAX));
  verb.add_option("--nvcc-flags", options->nvcc_flags, "Flags for compiling a .cu file")->type_name("FLAGS");
  verb.add_flag("--json", options->json, "Print JSON");
  return [options] {
    fmt::print("{}", answer(*options));
    return 0;
  };
}

}  // namespace gridlock::tools
