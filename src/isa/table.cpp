#include "isa/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/split.h"

namespace gridlock::isa {
namespace {

std::vector<Row> collect_rows() {
  std::vector<Row> rows;
#define FAMILY(name) \
  for (const Instruction& row : name##_instructions()) rows.push_back({#name, &row, Syntax(row.syntax)});
#include "isa/families.inc"
#undef FAMILY
  return rows;
}

}  // namespace

std::span<const Row> table() {
  static const std::vector<Row> rows = collect_rows();
  return rows;
}

Form find_form(std::string_view opcode, size_t operands) {
  Form form{.modifiers = split(opcode, ". \t\r\n")};
  const std::string_view name = form.modifiers.front();
  form.modifiers.erase(form.modifiers.begin());
  for (const std::string_view modifier : form.modifiers) {
    if (const auto type = ptx::type_named(modifier)) form.types.push_back(*type);
  }

  bool modifiers_fit = false;
  for (const Row& row : table()) {
    if (row.syntax.name != name || !row.syntax.accepts_modifiers(form.modifiers)) continue;
    modifiers_fit = true;
    if (operands < row.syntax.fewest_operands() || operands > row.syntax.most_operands()) continue;
    form.row = &row;
    return form;
  }
  if (modifiers_fit) throw InputError(fmt::format("{} does not take {} operands", opcode, operands));
  throw Unsupported(fmt::format("the PTX instruction {}", opcode));
}

}  // namespace gridlock::isa
