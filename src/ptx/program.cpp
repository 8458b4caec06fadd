#include "ptx/program.h"

#include <fmt/core.h>

namespace gridlock::ptx {
namespace {

// Above every address that a process can map, and apart from the windows of the state spaces.
constexpr uint64_t kFirstFunctionAddress = uint64_t{0x7d} << 56;
constexpr uint64_t kFunctionAlignment = 16;

Linkage linkage(Symbol symbol) { return symbol.variable ? symbol.variable->linkage : symbol.function->linkage; }

// Of several symbols with one name, the first of the strongest is meant.
int strength(Symbol symbol) {
  if (!symbol) return 0;
  const bool is_declaration = symbol.variable ? linkage(symbol) == Linkage::kExtern
                                              : symbol.function->body.empty() && symbol.function->alias_of.empty();
  if (is_declaration) return 1;
  return linkage(symbol) == Linkage::kWeak ? 2 : 3;
}

void keep_stronger(Symbol& kept, Symbol other) {
  if (strength(other) > strength(kept)) kept = other;
}

}  // namespace

Program::Program(std::span<const Text> texts) : own_names_(texts.size()) {
  for (const Text& text : texts) modules_.push_back(scan_module(text));
  uint64_t address = kFirstFunctionAddress;
  for (unsigned module = 0; module < modules_.size(); ++module) {
    for (Variable& variable : modules_[module].variables) {
      variable.module = module;
      declare(module, variable.name, {.variable = &variable});
    }
    for (Function& function : modules_[module].functions) {
      function.module = module;
      function.address = address += kFunctionAlignment;
      declare(module, function.name, {.function = &function});
    }
  }
  for (unsigned module = 0; module < modules_.size(); ++module) list_definitions(module);
}

void Program::declare(unsigned module, std::string_view name, Symbol symbol) {
  keep_stronger(own_names_[module][name], symbol);
  if (linkage(symbol) != Linkage::kFileLocal) keep_stronger(exported_[name], symbol);
}

void Program::list_definitions(unsigned module) {
  for (Variable& variable : modules_[module].variables) {
    const bool needs_memory = variable.space == Space::kGlobal || variable.space == Space::kConstant;
    if (!needs_memory || variable.linkage == Linkage::kExtern) continue;
    if (resolve(module, variable.name).variable != &variable) continue;
    // No name in PTX holds an @.
    variable.link_name = by_link_name_.contains(variable.name) ? fmt::format("{}@{}", variable.name, module)
                                                               : std::string(variable.name);
    by_link_name_[variable.link_name].variable = &variable;
    variables_.push_back(&variable);
  }
  for (const Function& function : modules_[module].functions) {
    if (!function.is_kernel || function.body.empty() || resolve(module, function.name).function != &function) continue;
    Symbol& known = by_link_name_[function.name];
    if (known.function != nullptr) continue;
    known.function = &function;
    kernels_.push_back(&function);
  }
}

const Function* Program::find_kernel(std::string_view name) const {
  const auto found = by_link_name_.find(name);
  return found == by_link_name_.end() ? nullptr : found->second.function;
}

const Variable* Program::find_variable(std::string_view link_name) const {
  const auto found = by_link_name_.find(link_name);
  return found == by_link_name_.end() ? nullptr : found->second.variable;
}

Symbol Program::resolve(unsigned module, std::string_view name) const {
  const auto own = own_names_[module].find(name);
  if (own == own_names_[module].end()) return {};
  const Symbol symbol = linkage(own->second) == Linkage::kFileLocal ? own->second : exported_.at(name);
  if (symbol.function == nullptr || symbol.function->alias_of.empty()) return symbol;
  const Names& names = own_names_[symbol.function->module];
  const auto aliased = names.find(symbol.function->alias_of);
  return aliased == names.end() ? symbol : aliased->second;
}

}  // namespace gridlock::ptx
