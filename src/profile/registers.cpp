#include "profile/registers.h"

#include <bit>
#include <utility>

#include "support/numbers.h"

namespace gridlock::profile {
namespace {

using Kind = abi::ListedOperand::Kind;

LowBits known(uint32_t count, uint64_t value) {
  count = std::min(count, LowBits::kMost);
  return {count, static_cast<uint32_t>(value & low_bits(count))};
}

uint32_t zeros(LowBits bits) { return std::min<uint32_t>(bits.count, std::countr_zero(bits.value)); }
LowBits sum(LowBits a, LowBits b) { return known(std::min(a.count, b.count), a.value + b.value); }
LowBits product(LowBits a, LowBits b) {
  return known(std::min(a.count + zeros(b), b.count + zeros(a)), uint64_t{a.value} * b.value);
}
LowBits either(LowBits a, LowBits b) {
  return known(std::min<uint32_t>({a.count, b.count, static_cast<uint32_t>(std::countr_zero(a.value ^ b.value))}),
               a.value);
}

}  // namespace

Registers::Registers(std::span<const abi::Statement> listing, std::span<const Opcode> opcodes) {
  for (uint32_t index = 0; index < listing.size(); ++index) {
    for (const uint32_t result : listing[index].results) at(result).writers.push_back(index);
    for (const abi::ListedOperand& operand : listing[index].operands) {
      if (operand.kind == Kind::kRegister) at(operand.number).readers.push_back(index);
    }
    for (const uint32_t guard : listing[index].guard) {
      at(guard).readers.push_back(index);
      at(guard).is_guard = true;
    }
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t index = 0; index < listing.size(); ++index) changed |= update(listing[index], opcodes[index]);
  }
}

Registers::Facts& Registers::at(uint32_t number) {
  if (number >= facts_.size()) facts_.resize(number + 1);
  return facts_[number];
}

bool Registers::varies(const abi::ListedOperand& operand) const {
  return operand.kind == Kind::kVarying || (operand.kind == Kind::kRegister && facts_[operand.number].varies);
}

LowBits Registers::low_bits_of(const abi::ListedOperand& operand) const {
  const LowBits constant = known(LowBits::kMost, operand.value);
  if (operand.kind == Kind::kRegister) return sum(facts_[operand.number].low, constant);
  return operand.kind == Kind::kConstant ? constant : LowBits{};
}

bool Registers::update(const abi::Statement& statement, const Opcode& opcode) {
  const bool by_lane = opcode.is("atom", "shfl", "ldmatrix", "wmma", "mma", "elect") || opcode.has("local");
  const bool result_varies =
      by_lane || std::ranges::any_of(statement.operands, [&](const auto& operand) { return varies(operand); });
  const bool waits = std::ranges::any_of(statement.operands, [&](const abi::ListedOperand& operand) {
    return operand.kind == Kind::kRegister && !facts_[operand.number].is_known &&
           !facts_[operand.number].writers.empty();
  });
  bool changed = false;
  for (const uint32_t result : statement.results) {
    Facts& facts = facts_[result];
    changed |= result_varies && !std::exchange(facts.varies, true);
    if (waits) continue;
    const LowBits fresh = evaluate(statement, opcode);
    const LowBits low = facts.is_known ? either(facts.low, fresh) : fresh;
    changed |= std::exchange(facts.low, low) != low;
    changed |= !std::exchange(facts.is_known, true);
  }
  return changed;
}

LowBits Registers::evaluate(const abi::Statement& statement, const Opcode& opcode) const {
  const auto& operands = statement.operands;
  if (opcode.is_float() || opcode.has("hi") || statement.results.size() != 1 || operands.empty()) return {};
  const LowBits a = low_bits_of(operands[0]);
  if (operands.size() == 1) return opcode.is("mov", "cvt", "cvta") ? a : LowBits{};
  const LowBits b = low_bits_of(operands[1]);
  if (opcode.is("add")) return sum(a, b);
  if (opcode.is("sub")) return sum(a, known(b.count, -b.value));
  if (opcode.is("mul")) return product(a, b);
  if (opcode.is("mad") && operands.size() == 3) return sum(product(a, b), low_bits_of(operands[2]));
  if (opcode.is("and")) return known(std::max(zeros(a), zeros(b)), 0);
  if (opcode.is("or")) return known(std::min(a.count, b.count), a.value | b.value);
  if (opcode.is("xor")) return known(std::min(a.count, b.count), a.value ^ b.value);
  if (opcode.is("selp")) return either(a, b);
  if (opcode.is("shl") && operands[1].kind == Kind::kConstant)
    return product(a, known(LowBits::kMost, uint64_t{1} << std::min(b.value, LowBits::kMost)));
  return {};
}

}  // namespace gridlock::profile
