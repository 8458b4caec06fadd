#include "lower/listing.h"

#include <algorithm>

namespace gridlock::lower {
namespace {

using Kind = ptx::Operand::Kind;
using Listed = abi::ListedOperand;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool has_result(const ptx::Statement& statement) {
  if (statement.operands.empty() || statement.operands[0].kind == Kind::kAddress ||
      statement.operands[0].kind == Kind::kInteger)
    return false;
  if (is_among(statement.name(), {"bar", "barrier"})) return statement.opcode.find(".red") != std::string_view::npos;
  return !ends_segment(statement) && !is_among(statement.name(), {"nanosleep", "stackrestore"});
}

Listed describe_name(isa::Context& context, const ptx::Operand& operand, bool names_shared) {
  if (operand.name.starts_with('%')) {
    const bool varies = is_among(operand.name, {"%tid", "%laneid", "%clock", "%clock64", "%globaltimer"}) ||
                        operand.name.starts_with("%lanemask");
    return {.kind = varies ? Listed::Kind::kVarying : Listed::Kind::kUniform};
  }
  if (!names_shared) return {.kind = Listed::Kind::kUniform};
  const isa::Address address = context.address_of(operand);
  if (address.space != abi::Space::kShared) return {.kind = Listed::Kind::kUniform};
  const ir::Builder& builder = context.builder();
  const uint64_t start = builder.kernel().blocks[builder.block()].instructions.back().immediate;
  return {.value = static_cast<int64_t>(start + operand.value)};
}

void flatten(isa::Context& context, const ptx::Operand& operand, bool names_shared, std::vector<Listed>& into) {
  const auto value = static_cast<int64_t>(operand.value);
  const size_t first = into.size();
  for (const ptx::Operand& part : operand.parts) flatten(context, part, names_shared, into);
  if (operand.kind == Kind::kAddress && into.size() > first) into[first].is_address = true;
  if (operand.kind == Kind::kRegister) {
    into.push_back({.kind = Listed::Kind::kRegister, .number = context.register_of(operand), .value = value});
  } else if (operand.kind == Kind::kVariable || operand.kind == Kind::kSymbol) {
    into.push_back(describe_name(context, operand, names_shared));
  } else if (operand.kind == Kind::kInteger || operand.kind == Kind::kSingle || operand.kind == Kind::kDouble) {
    into.push_back({.value = value});
  }
}

}  // namespace

bool ends_segment(const ptx::Statement& statement) {
  return is_among(statement.name(), {"bra", "brx", "call", "ret", "exit", "trap"});
}

void list_operands(isa::Context& context, const ptx::Statement& statement, abi::Statement& listed) {
  if (statement.guard) listed.guard.push_back(context.register_of(*statement.guard));
  if (ends_segment(statement)) return;
  // Only these say where in shared memory an access goes. Elsewhere a name need not be that of a variable.
  const bool names_shared = is_among(statement.name(), {"mov", "ld", "st"});
  std::span<const ptx::Operand> operands = statement.operands;
  if (has_result(statement)) {
    std::vector<Listed> results;
    flatten(context, operands[0], false, results);
    for (const Listed& result : results) listed.results.push_back(result.number);
    operands = operands.subspan(1);
  }
  for (const ptx::Operand& operand : operands) flatten(context, operand, names_shared, listed.operands);
}

}  // namespace gridlock::lower
