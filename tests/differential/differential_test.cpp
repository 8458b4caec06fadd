// Random kernels must give the oracle's bits however they are compiled. A failure is shrunk and saved as PTX.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "device/allocation.h"
#include "device/launch.h"
#include "device/module.h"
#include "differential/generator.h"
#include "generated/random.h"
#include "gpu/catalogue.h"
#include "report/memory_sink.h"
#include "support/files.h"

namespace gridlock::differential {
namespace {

constexpr uint64_t kQuickCount = 20;

struct Setting {
  const char* name;
  std::map<const char*, const char*> variables;
};

Bytes run(const Program& program, const std::filesystem::path& cache) {
  report::MemorySink sink;
  device::Context context({.gpu = gpu::find_gpu("h100"), .cache = cache, .compiler = GRIDLOCK_COMPILER}, sink);
  device::Kernel& kernel = context.load_ptx(program.ptx()).kernel("run");
  const uint64_t address = allocate(context, 0, memory::Kind::kManaged, program.memory.size());
  auto* memory = reinterpret_cast<uint8_t*>(address);
  std::ranges::copy(program.memory, memory);
  const auto& numbers = program.numbers;
  launch(context, context.tenant(0).legacy_stream,
         {.kernel = &kernel,
          .shape = {.grid = program.grid, .block = program.block},
          .parameters = kernel.pack({&address, &numbers[0], &numbers[1], &numbers[2], &numbers[3]})});
  try {
    context.synchronize(0);
  } catch (const device::Faulted&) {
    if (sink.findings.empty()) throw;
  }
  if (!sink.findings.empty()) throw std::runtime_error(sink.findings[0].message);
  return {memory, memory + program.memory.size()};
}

class Differential : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override {
    for (const auto& [variable, value] : GetParam().variables) setenv(variable, value, 1);
  }
  void TearDown() override {
    for (const auto& [variable, value] : GetParam().variables) unsetenv(variable);
  }

  // Empty if gridlock is right.
  [[nodiscard]] std::string fault_in(const Program& program) const {
    const Bytes expected = evaluate(program);
    try {
      const Bytes got = run(program, cache_.path());
      const auto [wrong, right] = std::ranges::mismatch(got, expected);
      return wrong == got.end() ? "" : fmt::format("byte {} is {}, not {}", wrong - got.begin(), *wrong, *right);
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  [[nodiscard]] Program shrunk(uint64_t seed) const {
    std::set<StatementId> left_out;
    for (const StatementId id : generate(seed).statements) {
      if (std::ranges::count(generate(seed, left_out).statements, id) == 0) continue;
      left_out.insert(id);
      if (fault_in(generate(seed, left_out).program).empty()) left_out.erase(id);
    }
    return generate(seed, left_out).program;
  }

 private:
  ScratchFolder cache_;
};

TEST_P(Differential, RandomKernelsGiveTheOraclesBits) {
  const auto [first, count] = generated::Seeds::from_environment(kQuickCount);
  for (uint64_t seed = first; seed < first + count; ++seed) {
    if (fault_in(generate(seed).program).empty()) continue;
    const Program program = shrunk(seed);
    const std::string path = fmt::format(GRIDLOCK_BUILD_DIR "/differential-{}.ptx", seed);
    write_file_atomically(path, program.ptx());
    FAIL() << fmt::format("seed {}, shrunk to {}, with parameters {}: {}", seed, path, program.numbers,
                          fault_in(program));
  }
}

constexpr const char* kInterpret = "GRIDLOCK_INTERPRET";

INSTANTIATE_TEST_SUITE_P(, Differential,
                         testing::Values(Setting{"Compiled", {{kInterpret, "0"}}},
                                         Setting{"Interpreted", {{kInterpret, "1000000000"}}},
                                         Setting{"CompiledUnderWay", {{kInterpret, "1"}}},
                                         Setting{"NoAnalyses", {{kInterpret, "0"}, {"GRIDLOCK_NO_ANALYSES", "1"}}},
                                         Setting{"Avx2", {{kInterpret, "0"}, {"GRIDLOCK_CPU", "x86-64-v3"}}}),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace gridlock::differential
