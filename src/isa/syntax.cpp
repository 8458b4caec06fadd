#include "isa/syntax.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "support/split.h"

namespace gridlock::isa {
namespace {

// Modifiers of one sort keep their order, since it tells a destination's from a source's.
enum Sort : uint8_t { kUnordered, kType, kSpace, kLayout, kSorts };

Sort sort_of(std::string_view modifier) {
  if (ptx::type_named(modifier)) return kType;
  if (modifier == "global" || modifier.starts_with("shared")) return kSpace;
  return modifier == "row" || modifier == "col" ? kLayout : kUnordered;
}

bool strip_optional(std::string_view& text) {
  if (!text.ends_with('?')) return false;
  text.remove_suffix(1);
  return true;
}

ModifierSyntax parse_modifier(std::string_view text) {
  const bool optional = strip_optional(text);
  return {split(text, "{,}"), optional};
}

OperandSyntax parse_operand(std::string_view text) {
  using enum OperandSyntax::Shape;
  OperandSyntax operand{.optional = strip_optional(text)};
  operand.shape = text.starts_with('{') ? kVector : text.starts_with('[') ? kAddress : kScalar;
  const std::vector<std::string_view> words = split(text, "{}[]:");
  operand.name = words[0];
  if (words.size() > 1) operand.type_name = words[1];
  return operand;
}

}  // namespace

ptx::Type OperandSyntax::type(std::span<const ptx::Type> types) const {
  const auto nth = [&](size_t index) { return index < types.size() ? types[index] : ptx::Type::kB32; };
  if (type_name.empty()) return is_second ? ptx::Type::kPred : nth(0);
  if (type_name.size() == 1) return nth(type_name[0] - '0');
  if (type_name == "wide") return type_of(kind(nth(0)), 2 * bits(nth(0)));
  if (const auto named = ptx::type_named(type_name)) return *named;
  throw std::logic_error("an instruction's syntax names the unknown type " + std::string(type_name));
}

Syntax::Syntax(std::string_view text) {
  const std::string_view opcode = text.substr(0, text.find(' '));
  const std::vector<std::string_view> words = split(opcode, ".");
  name = words[0];
  for (const std::string_view word : std::span(words).subspan(1)) modifiers.push_back(parse_modifier(word));
  for (const std::string_view operand : split(text.substr(opcode.size()), ", ")) {
    const std::vector<std::string_view> pair = split(operand, "|");
    operands.push_back(parse_operand(pair[0]));
    if (pair.size() > 1) operands.emplace_back(parse_operand(pair[1])).is_second = true;
  }
}

bool Syntax::accepts_modifiers(std::span<const std::string_view> given) const {
  std::vector<bool> filled(modifiers.size());
  std::array<size_t, kSorts> first_free{};
  for (const std::string_view modifier : given) {
    const Sort sort = sort_of(modifier);
    size_t slot = first_free[sort];
    while (slot < modifiers.size() && (filled[slot] || std::ranges::count(modifiers[slot].choices, modifier) == 0)) {
      ++slot;
    }
    if (slot == modifiers.size()) return false;
    filled[slot] = true;
    if (sort != kUnordered) first_free[sort] = slot + 1;
  }
  for (size_t slot = 0; slot < modifiers.size(); ++slot) {
    if (!filled[slot] && !modifiers[slot].optional) return false;
  }
  return true;
}

size_t Syntax::fewest_operands() const {
  return std::ranges::count_if(operands, [](const auto& operand) { return !operand.optional && !operand.is_second; });
}

size_t Syntax::most_operands() const { return std::ranges::count(operands, false, &OperandSyntax::is_second); }

}  // namespace gridlock::isa
