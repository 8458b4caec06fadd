#include "tools/newer_instructions.h"

#include <fmt/core.h>

#include <algorithm>

#include "binary/device_code.h"
#include "binary/elf.h"
#include "binary/symbols.h"
#include "isa/table.h"
#include "ptx/reach.h"
#include "support/files.h"

namespace gridlock::tools {
namespace {

constexpr unsigned kOldestDialect = 75;

std::string find_in_kernel(const ptx::Program& program, const ptx::Function& kernel, unsigned sm) {
  const ptx::Reach reach(program, kernel);
  for (const ptx::ReachedFunction& reached : reach.functions()) {
    for (const ptx::Statement& statement : reached.body.statements) {
      const unsigned since = isa::find_form(statement.opcode, statement.operands.size()).row->instruction->since;
      if (since > sm) return fmt::format("a kernel uses {}, which needs sm_{}", statement.opcode, since);
    }
  }
  return "";
}

}  // namespace

std::string find_newer_instruction(const std::filesystem::path& file, const gpu::Gpu& gpu, const report::Report& run) {
  if (!binary::Elf::is_elf(MappedFile(file).bytes())) return "";
  const unsigned sm = std::max(gpu.arch.cc.number(), kOldestDialect);
  for (binary::Image& image : binary::images_in_file(file)) {
    if (!binary::has_ptx(image)) continue;
    binary::DeviceCode code(std::move(image), {.sm = gpu.arch.cc.number()});
    if (code.ptx().target.sm <= sm) continue;
    const ptx::Program program(code.ptx().modules);
    for (const ptx::Function* kernel : program.kernels()) {
      const auto kernel_of = [](const report::Report::Launches& launches) { return launches.like.kernel; };
      if (std::ranges::count(run.launches(), binary::demangle(kernel->name), kernel_of) == 0) continue;
      if (std::string found = find_in_kernel(program, *kernel, sm); !found.empty()) return found;
    }
  }
  return "";
}

}  // namespace gridlock::tools
