// A form is a line of PTX with typed holes for its operands:
//
//   add.rn.f32 >f32, <f32, <f32     `<kind` is an input, `>kind` a result and `=kind` both; operands.h has the kinds
//   {<bits*4}                       four of them, with commas between
//   @bits                           the shared address of a tile filled with that kind
//
// A .forms file lists many at once. `(a|b)` stands for either, and after a line `T = a|b` so does `$T`, which makes the
// same choice throughout a form. kernel.h lists the registers that a form may use.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gridlock::conformance {

std::vector<std::string> expand_forms(const std::string& text);
// Expands scalar.forms and matrix.forms in `folder`.
std::vector<std::string> read_forms(const std::filesystem::path& folder);

struct Hole {
  char role = '<';
  std::string kind;
};

// `text` has one more piece than `holes`, which lie between them.
struct ParsedForm {
  std::vector<std::string> text;
  std::vector<Hole> holes;

  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] std::vector<std::string> results() const;
  [[nodiscard]] std::string tile() const;
};

ParsedForm parse_form(const std::string& form);

// The opcode of each statement, with its modifiers.
std::vector<std::string> opcodes(const std::string& form);

}  // namespace gridlock::conformance
