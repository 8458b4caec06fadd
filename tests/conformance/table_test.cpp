// Ties the table of instructions to the recording and to docs/coverage.md.
#include "isa/table.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "conformance/suite/forms.h"
#include "conformance/suite/kernel.h"
#include "lower/lower.h"
#include "passes/passes.h"
#include "support/files.h"
#include "support/split.h"

namespace gridlock::conformance {
namespace {

const std::set<std::string_view> kScalarFamilies = {"integer",    "carry",     "logic",       "bit",
                                                    "floating",   "half",      "approximate", "comparison",
                                                    "conversion", "minifloat", "video"};
const std::set<std::string_view> kMatrixFamilies = {"matrix_move", "matrix_product", "warpgroup"};

// How many different opcodes of each row are recorded.
std::map<const isa::Row*, size_t> count_recorded() {
  std::set<std::string> recorded;
  for (const std::string& form : read_forms(GRIDLOCK_SOURCE_DIR "/tests/conformance")) {
    for (const std::string& opcode : opcodes(form)) recorded.insert(opcode);
  }
  std::map<const isa::Row*, size_t> counts;
  for (const std::string& opcode : recorded) {
    const std::vector<std::string_view> words = split(opcode, ".");
    const auto row = std::ranges::find_if(isa::table(), [&](const isa::Row& each) {
      return each.syntax.name == words[0] && each.syntax.accepts_modifiers(std::span(words).subspan(1));
    });
    if (row != isa::table().end()) ++counts[&*row];
  }
  return counts;
}

bool is_computation(const isa::Row& row) {
  return kScalarFamilies.contains(row.family) || kMatrixFamilies.contains(row.family);
}

TEST(Table, EveryComputationThatAnH100HasIsRecorded) {
  const auto counts = count_recorded();
  for (const isa::Row& row : isa::table()) {
    if (is_computation(row) && row.instruction->since <= 90)
      EXPECT_TRUE(counts.contains(&row)) << row.instruction->syntax;
  }
}

std::vector<std::string> spellings(const isa::Syntax& syntax) {
  std::string pattern(syntax.name);
  for (const isa::ModifierSyntax& modifier : syntax.modifiers) {
    pattern += fmt::format("(.{}{})", fmt::join(modifier.choices, "|."), modifier.optional ? "|" : "");
  }
  return expand_forms(pattern);
}

// An optional operand is there if a modifier combines the result with it.
std::string with_operands(const std::string& opcode, const isa::Syntax& syntax) {
  std::vector<ptx::Type> types;
  bool combines = false;
  for (const std::string_view word : split(opcode, ".")) {
    if (const auto type = ptx::type_named(word)) types.push_back(*type);
    combines |= std::ranges::count(std::array{"and", "or", "xor", "add", "min", "max"}, word) != 0;
  }
  std::string form = opcode;
  for (const isa::OperandSyntax& operand : syntax.operands) {
    if (operand.optional && !combines) continue;
    const unsigned bits = ptx::bits(operand.type(types));
    const std::string kind = bits == 1 ? "pred" : fmt::format("b{}", bits);
    form += operand.is_second ? "|" : (form == opcode ? " " : ", ");
    form += operand.name == "table" ? "0xe8" : (operand.is_written() ? ">" : "<") + kind;
  }
  return form;
}

TEST(Table, EverySpellingOfAScalarRowBecomesWellFormedIr) {
  std::vector<std::string> forms;
  for (const isa::Row& row : isa::table()) {
    if (!kScalarFamilies.contains(row.family)) continue;
    for (const std::string& opcode : spellings(row.syntax)) forms.push_back(with_operands(opcode, row.syntax));
  }
  for (const auto& group : group_forms(forms)) {
    const auto ptx = std::make_shared<const std::string>(make_kernel(group, "sm_120a").ptx);
    ir::Kernel kernel = lower::lower_kernel({&ptx, 1}, "run", {kBlockThreads});
    passes::prepare(kernel);
    EXPECT_NO_THROW(passes::verify(kernel)) << group[0];
  }
}

constexpr std::string_view kTableStart = "<!-- The rest of this page is generated from src/isa. -->\n";

std::string page_row(const isa::Row& row, size_t recorded) {
  std::string syntax;
  for (const char letter : row.instruction->syntax) syntax += letter == '|' ? "\\|" : std::string(1, letter);
  // wgmma has 32 shapes.
  if (const size_t first = syntax.find(",m64n24"); first != std::string::npos) {
    syntax.replace(first, syntax.find(",m64n256") - first, ",...");
  }
  const std::string since = row.instruction->since > 50 ? fmt::format("sm_{}", row.instruction->since) : "";
  return fmt::format("| `{}` | {} | {} |\n", syntax, since, is_computation(row) ? std::to_string(recorded) : "");
}

std::string generated_part() {
  auto counts = count_recorded();
  std::string text(kTableStart);
  std::string_view family;
  for (const isa::Row& row : isa::table()) {
    if (std::exchange(family, row.family) != row.family) {
      text +=
          fmt::format("\n## {}\n\n| Syntax | Since | Recorded |\n|---|---|--:|\n", fmt::join(split(family, "_"), " "));
    }
    text += page_row(row, counts[&row]);
  }
  return text;
}

TEST(Table, TheCoveragePageIsCurrent) {
  const std::string page = read_file(GRIDLOCK_SOURCE_DIR "/docs/coverage.md");
  const std::string current = page.substr(0, page.find(kTableStart)) + generated_part();
  std::ofstream(GRIDLOCK_BUILD_DIR "/coverage.md") << current;
  EXPECT_TRUE(page == current) << "run: cp " GRIDLOCK_BUILD_DIR "/coverage.md " GRIDLOCK_SOURCE_DIR "/docs/";
}

}  // namespace
}  // namespace gridlock::conformance
