// A row's `syntax`, taken apart. instruction.h describes the notation.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ptx/types.h"

namespace gridlock::isa {

struct ModifierSyntax {
  std::vector<std::string_view> choices;
  bool optional = false;
};

struct OperandSyntax {
  enum class Shape : uint8_t { kScalar, kVector, kAddress };

  std::string_view name;
  Shape shape = Shape::kScalar;
  std::string_view type_name;  // what follows the colon
  bool optional = false;
  bool is_second = false;  // the p of d|p

  [[nodiscard]] bool is_written() const { return name == "d" || name == "p" || name == "q"; }
  // Its type in an instruction that has these types.
  [[nodiscard]] ptx::Type type(std::span<const ptx::Type> types) const;
};

struct Syntax {
  explicit Syntax(std::string_view text);

  [[nodiscard]] bool accepts_modifiers(std::span<const std::string_view> given) const;
  [[nodiscard]] size_t fewest_operands() const;
  [[nodiscard]] size_t most_operands() const;

  std::string_view name;
  std::vector<ModifierSyntax> modifiers;
  std::vector<OperandSyntax> operands;
};

}  // namespace gridlock::isa
