#include "tools/needs.h"

#include <cctype>
#include <unordered_map>

#include "binary/device_code.h"
#include "binary/kernel_body.h"
#include "binary/symbols.h"
#include "isa/table.h"
#include "lower/externals.h"
#include "lower/lower.h"
#include "ptx/reach.h"
#include "support/error.h"
#include "support/files.h"
#include "takeover/closed_libraries.h"
#include "takeover/exports.h"
#include "tools/installation.h"

namespace gridlock::tools {
namespace {

// Runs a step that may show a lack, and says whether it did not.
bool attempt(Needs& needs, const std::string& kernel, auto step) {
  try {
    step();
    return true;
  } catch (const Unsupported& lack) {
    needs.of_kernels[lack.what()].insert(kernel);
  } catch (const InputError& error) {
    needs.of_kernels[error.what()].insert(kernel);
  }
  return false;
}

void check_statement(const ptx::Program& program, const ptx::Function& function, const ptx::Statement& statement) {
  isa::find_form(statement.opcode, statement.operands.size());
  if (statement.name() != "call") return;
  const ptx::Function* callee = program.resolve(function.module, ptx::Call(statement).target->name).function;
  if (callee != nullptr && callee->body.empty()) lower::find_external(*callee);
}

// Lowering would stop at the first lack, so each statement is looked at by itself before that.
void check_kernel(Needs& needs, binary::DeviceCode& code, const ptx::Program& program, const ptx::Function& kernel) {
  const std::string name = binary::demangle(kernel.name);
  attempt(needs, name, [&] {
    if (binary::body_of(code, program, kernel) != &kernel) return;
    bool all_known = true;
    const ptx::Reach reach(program, kernel);
    for (const ptx::ReachedFunction& reached : reach.functions()) {
      for (const ptx::Statement& statement : reached.body.statements) {
        all_known &= attempt(needs, name, [&] { check_statement(program, *reached.function, statement); });
      }
    }
    if (all_known)
      lower::lower_kernel(code.ptx().modules, kernel.name, kernel.required_threads.value_or(Dim3{kWarpSize}));
  });
}

void check_module(Needs& needs, binary::Image image, const gpu::Gpu& gpu) {
  const bool has_ptx = binary::has_ptx(image);
  binary::DeviceCode code(std::move(image), {.sm = gpu.arch.cc.number(), .cache = cache_folder()});
  attempt(needs, "a whole module", [&] {
    if (!has_ptx && code.kernels().empty()) return;
    const ptx::Program program(code.ptx().modules);
    needs.kernels += program.kernels().size();
    for (const ptx::Function* kernel : program.kernels()) check_kernel(needs, code, program, *kernel);
  });
}

bool is_of_driver(std::string_view name) {
  return name.size() > 2 && name.starts_with("cu") && std::isupper(name[2]) != 0;
}

void check_imports(Needs& needs, const binary::Elf& elf, const takeover::Exports& ours) {
  const binary::Elf::Symbols symbols = elf.symbols(".dynsym");
  for (size_t index = 0; index < symbols.size(); ++index) {
    if (symbols[index].st_shndx != SHN_UNDEF) continue;
    const std::string_view name = symbols.name_of(symbols[index]);
    const auto own = ours.find(name);
    if (own ? !own->implemented : is_of_driver(name) || takeover::closed_library_of(name) != nullptr)
      needs.functions.emplace(name);
  }
}

// A static runtime brings all its functions, so only the calls in the machine code tell which are used.
void check_static_calls(Needs& needs, const binary::Elf& elf, const takeover::Exports& ours) {
  std::unordered_map<uint64_t, std::string_view> lacking;
  const binary::Elf::Symbols symbols = elf.symbols(".symtab");
  for (size_t index = 0; index < symbols.size(); ++index) {
    const std::string_view name = symbols.name_of(symbols[index]);
    const auto own = ours.find(name);
    if (binary::is_defined_function(symbols[index]) && own && !own->implemented)
      lacking[symbols[index].st_value] = name;
  }
  const binary::Elf::Section* text = elf.find(".text");
  if (lacking.empty() || text == nullptr) return;
  constexpr size_t kCallBytes = 1 + sizeof(int32_t);
  const std::string_view code = elf.contents(*text);
  for (size_t at = 0; at + kCallBytes <= code.size(); ++at) {
    if (code[at] != '\xE8' && code[at] != '\xE9') continue;  // call, jmp
    const auto target = lacking.find(text->header.sh_addr + at + kCallBytes + binary::read_at<int32_t>(code, at + 1));
    if (target != lacking.end()) needs.functions.emplace(target->second);
  }
}

}  // namespace

Needs needs_of(const std::filesystem::path& file, const gpu::Gpu& gpu) {
  Needs needs;
  for (binary::Image& image : binary::images_in_file(file)) check_module(needs, std::move(image), gpu);
  const MappedFile contents(file);
  if (!binary::Elf::is_elf(contents.bytes())) return needs;
  const binary::Elf elf(contents.bytes());
  const MappedFile library(runtime_library());
  const takeover::Exports ours(binary::Elf(library.bytes()), takeover::uses_cuda12(elf));
  check_imports(needs, elf, ours);
  check_static_calls(needs, elf, ours);
  return needs;
}

}  // namespace gridlock::tools
