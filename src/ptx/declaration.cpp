#include "ptx/declaration.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "ptx/constant.h"

namespace gridlock::ptx {
namespace {

constexpr uint64_t kLargestVariable = uint64_t{1} << 40;
constexpr size_t kMostDimensions = 64;

std::optional<Space> space_named(std::string_view directive) {
  if (directive == ".reg") return Space::kRegister;
  if (directive == ".global" || directive == ".tex") return Space::kGlobal;
  if (directive == ".const") return Space::kConstant;
  if (directive == ".shared") return Space::kShared;
  if (directive == ".local") return Space::kLocal;
  if (directive == ".param") return Space::kParam;
  return std::nullopt;
}

uint32_t parse_alignment(Lexer& lexer) {
  const std::string_view text = lexer.peek().text;
  const uint32_t alignment = parse_count(lexer);
  if (!std::has_single_bit(alignment)) lexer.fail(text, "an alignment must be a power of two");
  return alignment;
}

// What follows .ptr describes the memory pointed to, not the parameter.
void skip_pointee(Lexer& lexer) {
  if (at_state_space(lexer)) lexer.next();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

bool parse_is_managed(Lexer& lexer) {
  const std::string_view start = lexer.peek().text;
  skip_parentheses(lexer);
  return lexer.since(start).find(".managed") != std::string_view::npos;
}

std::string_view skip_initializer(Lexer& lexer) {
  if (lexer.at("{")) return lexer.skip_braces();
  const std::string_view start = lexer.peek().text;
  if (lexer.at(";") || lexer.at(",")) lexer.expected("an initialiser");
  while (!lexer.at(";") && !lexer.at(",") && !lexer.at(Token::Kind::kEnd)) lexer.next();
  return lexer.since(start);
}

uint64_t count_outer_elements(std::string_view initializer) {
  uint64_t count = 1;
  int depth = 0;
  for (const char c : initializer) {
    depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (c == ',' && depth == 1) ++count;
  }
  return count;
}

}  // namespace

bool at_state_space(const Lexer& lexer) { return space_named(lexer.peek().text).has_value(); }

Variable parse_qualifiers(Lexer& lexer) {
  if (!at_state_space(lexer)) lexer.expected("a state space");
  Variable variable{.space = *space_named(lexer.next().text)};
  std::optional<Type> type;
  std::optional<uint32_t> alignment;
  while (lexer.at(Token::Kind::kDirective)) {
    const std::string_view directive = lexer.next().text;
    if (directive == ".align") {
      alignment = parse_alignment(lexer);
    } else if (directive == ".ptr") {
      skip_pointee(lexer);
    } else if (directive == ".attribute") {
      variable.managed = parse_is_managed(lexer);
    } else if (directive == ".v2" || directive == ".v4" || directive == ".v8") {
      variable.extents = {static_cast<uint64_t>(directive[2] - '0')};
    } else if (directive == ".texref" || directive == ".samplerref" || directive == ".surfref") {
      type = Type::kB64;
    } else if (type = type_named(directive.substr(1)); !type) {
      lexer.fail(directive, "`" + std::string(directive) + "` is not a type");
    }
  }
  if (!type) lexer.expected("a type");
  variable.type = *type;
  variable.alignment = alignment.value_or(bytes(*type) * (variable.extents.empty() ? 1 : variable.extents[0]));
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable qualifiers) {
  Variable variable = std::move(qualifiers);
  variable.name = lexer.expect(Token::Kind::kWord, "a name");
  for (size_t rank = 0; lexer.accept("["); ++rank) {
    if (rank == kMostDimensions) lexer.unsupported(variable.name, "an array of more than 64 dimensions");
    variable.extents.insert(variable.extents.begin() + rank, lexer.at("]") ? 0 : parse_integer(lexer));
    lexer.expect("]");
  }
  if (lexer.accept("=")) {
    variable.initializer = skip_initializer(lexer);
    if (!variable.extents.empty() && variable.extents[0] == 0) {
      variable.extents[0] = count_outer_elements(variable.initializer);
    }
  }
  variable.bytes = bytes(variable.type);
  for (const uint64_t extent : variable.extents) {
    if (extent != 0 && variable.bytes > kLargestVariable / extent) lexer.fail(variable.name, "this array is too large");
    variable.bytes *= extent;
  }
  return variable;
}

void skip_parentheses(Lexer& lexer) {
  lexer.expect("(");
  for (unsigned depth = 1; depth != 0; lexer.next()) {
    if (lexer.at(Token::Kind::kEnd)) lexer.expected("`)`");
    if (lexer.at("(")) ++depth;
    if (lexer.at(")")) --depth;
  }
}

void skip_statement(Lexer& lexer) {
  while (!lexer.at(";") && !lexer.at(Token::Kind::kEnd)) lexer.next();
  lexer.expect(";");
}

}  // namespace gridlock::ptx
