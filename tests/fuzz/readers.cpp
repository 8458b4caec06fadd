#include "fuzz/readers.h"

#include "binary/cubin.h"
#include "binary/device_code.h"
#include "binary/embedded_ptx.h"
#include "binary/line_table.h"
#include "lower/lower.h"
#include "ptx/program.h"
#include "support/text.h"

namespace gridlock::fuzz {
namespace {

bool is_taken(auto read) {
  try {
    read();
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const Unsupported&) {
    return false;
  }
}

void read_cubin(const binary::Elf& cubin) {
  binary::target_of(cubin);
  for (const auto& [symbol, used] : binary::kernels_of(cubin)) binary::has_work(cubin, symbol);
  binary::read_line_table(cubin, ".debug_line");
  binary::embedded_ptx(cubin);
}

void read_images(std::string_view bytes) {
  for (binary::Fatbin& fatbin : binary::read_fatbins(bytes)) {
    for (const binary::Entry& entry : fatbin) {
      const std::string contents = entry.contents();
      if (entry.kind == binary::Entry::Kind::kCubin) read_cubin(binary::Elf(contents));
    }
    const binary::Image image{std::move(fatbin)};
    binary::require_ptx({image});
    binary::DeviceCode(image, {.sm = 90}).ptx();
  }
}

}  // namespace

bool read_ptx(std::string_view bytes) {
  return is_taken([&] {
    std::vector<ptx::Text> modules;
    for (const std::string_view text : pieces_of(bytes, '\0')) modules.push_back(std::make_shared<std::string>(text));
    const ptx::Program program(modules);
    for (const ptx::Variable* variable : program.variables()) {
      std::ignore = program.initial_bytes(*variable, [](const ptx::Variable&) { return uint64_t{4096}; });
    }
    for (const ptx::Function* kernel : program.kernels()) {
      ptx::resources(program, *kernel);
      lower::lower_kernel(modules, kernel->name, {128, 1, 1});
    }
    binary::wrap_in_fatbin(bytes);
  });
}

bool read_fatbin(std::string_view bytes) {
  return is_taken([&] { read_images(bytes); });
}

bool read_elf(std::string_view bytes) {
  return is_taken([&] {
    const binary::Elf elf(bytes);
    for (const char* table : {".symtab", ".dynsym"}) std::ignore = elf.symbols(table).find("cudaMalloc");
    for (const char* section : {".nv_fatbin", "__nv_relfatbin"}) read_images(elf.contents(section));
    read_cubin(elf);
  });
}

}  // namespace gridlock::fuzz
