#include "ptx/reach.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "abi/barrier.h"
#include "abi/memory_model.h"
#include "ptx/lexer.h"
#include "support/error.h"
#include "support/numbers.h"

namespace gridlock::ptx {
namespace {

constexpr size_t kMostFunctions = 20'000;
constexpr size_t kMostMebibytes = 64;
constexpr uint32_t kDynamicSharedAlignment = 16;
constexpr uint64_t kSharedAddresses = uint64_t{1} << abi::kSharedRankShift;

// Only reads tokens, so that a function which the kernel never calls need not be one that gridlock can parse.
std::vector<const Function*> find_address_taken(const Program& program) {
  std::map<uint64_t, const Function*> by_address;
  const auto search = [&](unsigned module, std::string_view part) {
    if (part.empty()) return;
    bool in_call = false;
    for (Lexer lexer(*program.modules()[module].text, part); !lexer.at(Token::Kind::kEnd);) {
      const auto [kind, text] = lexer.next();
      in_call = text == "call" || text.starts_with("call.") || (in_call && text != ";");
      if (kind != Token::Kind::kWord || in_call) continue;
      const Function* function = program.resolve(module, text).function;
      if (function && !function->is_kernel && !function->body.empty()) by_address[function->address] = function;
    }
  };
  for (const Module& module : program.modules()) {
    for (const Variable& variable : module.variables) search(variable.module, variable.initializer);
    for (const Function& function : module.functions) search(function.module, function.body);
  }
  std::vector<const Function*> functions;
  functions.reserve(by_address.size());
  for (const auto& [address, function] : by_address) functions.push_back(function);
  return functions;
}

// The number of barriers that a statement implies.
uint32_t barriers_needed(const Statement& statement) {
  const auto mentions = [&](std::string_view part) { return statement.opcode.find(part) != std::string_view::npos; };
  if ((statement.name() != "bar" && statement.name() != "barrier") || mentions(".warp")) return 0;
  const size_t position = mentions(".red") ? 1 : 0;
  if (position >= statement.operands.size()) return 0;
  const Operand& id = statement.operands[position];
  const bool is_known = id.kind == Operand::Kind::kInteger && id.value < abi::kBarriersPerBlock;
  return is_known ? id.value + 1 : abi::kBarriersPerBlock;
}

}  // namespace

Reach::Reach(const Program& program, const Function& kernel) : program_(program) {
  add(kernel);
  for (size_t visited = 0; visited != functions_.size();) visit(functions_[visited++]);
}

size_t Reach::add(const Function& function) {
  const auto [known, is_new] = indices_.emplace(&function, functions_.size());
  if (is_new) {
    bytes_ += function.body.size();
    if (functions_.size() == kMostFunctions || bytes_ > kMostMebibytes << 20) {
      throw Unsupported(
          fmt::format("a kernel that reaches more than {} functions or {} MiB of PTX; split it, or build without -G",
                      kMostFunctions, kMostMebibytes));
    }
    functions_.push_back({&function, parse_body(program_.modules()[function.module], function), known->second});
  }
  return known->second;
}

void Reach::visit(ReachedFunction& reached) {
  for (Variable& variable : reached.body.variables) variable.module = reached.function->module;
  for (const Statement& statement : reached.body.statements) {
    if (statement.opcode.starts_with("call")) visit_call(reached, statement);
    for (const Operand& operand : statement.operands) visit_operand(reached, operand);
  }
}

void Reach::visit_call(ReachedFunction& caller, const Statement& statement) {
  const unsigned module = caller.function->module;
  const Call call = [&] {
    try {
      return Call(statement);
    } catch (const InputError& error) {
      throw InputError(describe_place(*program_.modules()[module].text, statement.text) + ": " + error.what());
    }
  }();
  if (call.is_indirect()) {
    if (!address_taken_) address_taken_ = find_address_taken(program_);
    for (const Function* callee : candidates(caller.body, call)) caller.callees.push_back(add(*callee));
    return;
  }
  const Function* callee = program_.resolve(module, call.target->name).function;
  if (callee != nullptr && !callee->body.empty()) caller.callees.push_back(add(*callee));
}

void Reach::visit_operand(const ReachedFunction& user, const Operand& operand) {
  for (const Operand& part : operand.parts) visit_operand(user, part);
  const Variable* variable = nullptr;
  if (operand.kind == Operand::Kind::kVariable) variable = &user.body.variables[operand.index];
  if (operand.kind == Operand::Kind::kSymbol) variable = program_.resolve(user.function->module, operand.name).variable;
  if (variable != nullptr && variable->space == Space::kShared) shared_.push_back(variable);
}

std::vector<const Function*> Reach::candidates(const Body& caller, const Call& call) const {
  std::vector<const Function*> fitting;
  std::ranges::copy_if(*address_taken_, std::back_inserter(fitting),
                       [&](const Function* callee) { return call.fits(caller, *callee); });
  return fitting;
}

SharedLayout Reach::lay_out_shared(uint32_t first_address) const {
  std::vector<const Variable*> variables = shared_;
  std::ranges::sort(variables, {}, [](const Variable* variable) {
    return std::tuple(variable->bytes == 0, variable->module, variable->name.data(), variable);
  });
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());

  SharedLayout layout;
  uint64_t end = first_address;
  uint32_t dynamic_alignment = 1;
  for (const Variable* variable : variables) {
    if (variable->bytes == 0) {
      dynamic_alignment = std::max({dynamic_alignment, variable->alignment, kDynamicSharedAlignment});
      continue;
    }
    end = round_up(end, variable->alignment);
    layout.variables.push_back({variable, static_cast<uint32_t>(end)});
    end += variable->bytes;
  }
  end = round_up(end, dynamic_alignment);
  if (end > kSharedAddresses) {
    throw InputError(fmt::format("{} declares {} bytes of shared memory, more than any GPU has",
                                 functions_[0].function->name, end - first_address));
  }
  layout.end = end;
  for (const Variable* variable : variables) {
    if (variable->bytes == 0) layout.variables.push_back({variable, layout.end});
  }
  return layout;
}

Resources resources(const Program& program, const Function& kernel) {
  const Reach reach(program, kernel);
  Resources needed{.static_shared_bytes = reach.lay_out_shared(0).end};
  for (const ReachedFunction& function : reach.functions()) {
    for (const Statement& statement : function.body.statements) {
      needed.barriers = std::max(needed.barriers, barriers_needed(statement));
    }
  }
  return needed;
}

}  // namespace gridlock::ptx
