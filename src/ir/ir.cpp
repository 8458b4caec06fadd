#include "ir/ir.h"

#include <fmt/format.h>

namespace gridlock::ir {
namespace {

struct OpRow {
  std::string_view name;
  Trait trait;
};

constexpr OpRow kOps[] = {
#define OP(name, trait) {#name, Trait::trait},
#include "ir/ops.inc"
#undef OP
};

std::string to_text(const Kernel& kernel, const Instruction& instruction) {
  constexpr std::string_view kSpaces[] = {"", ".global", ".shared", ".local", ".param"};
  std::string text;
  for (const ValueId result : instruction.results) text += fmt::format("%{}:{} ", result, bits(kernel.types[result]));
  if (!text.empty()) text += "= ";
  text += name(instruction.op);
  text += kSpaces[static_cast<size_t>(instruction.access.space)];
  if (instruction.op == Op::kCall) {
    text += " " + kernel.services[instruction.immediate].name;
  } else if (instruction.immediate != 0 || trait(instruction.op) == Trait::kLeaf) {
    text += fmt::format(" #{}", instruction.immediate);
  }
  for (const ValueId operand : instruction.operands) text += fmt::format(" %{}", operand);
  return text;
}

}  // namespace

Trait trait(Op op) { return kOps[static_cast<size_t>(op)].trait; }

std::string_view name(Op op) { return kOps[static_cast<size_t>(op)].name; }

std::string to_text(const Kernel& kernel) {
  std::string text;
  for (BlockId id = 0; id < kernel.blocks.size(); ++id) {
    const Block& block = kernel.blocks[id];
    text += fmt::format("block {}: from [{}]\n", id, fmt::join(block.predecessors, " "));
    for (const Instruction& instruction : block.instructions) text += "  " + to_text(kernel, instruction) + "\n";
    if (block.successors.size() == 2) text += fmt::format("  if %{}", block.condition);
    text += block.successors.empty() ? "  exit\n" : fmt::format("  goto {}\n", fmt::join(block.successors, " else "));
  }
  return text;
}

}  // namespace gridlock::ir
