#include "ptx/body.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "ptx/constant.h"
#include "ptx/declaration.h"
#include "ptx/lexer.h"
#include "support/numbers.h"
#include "support/text.h"

namespace gridlock::ptx {
namespace {

using enum Operand::Kind;

constexpr unsigned kDeepestOperand = 4;

// The names declared between one pair of braces.
struct Scope {
  // `.reg .b32 %r<100>`; its members join `names` as they are used.
  struct Range {
    Variable qualifiers;
    uint32_t count = 0;
  };
  struct DeclaredLabel {
    Label label;
    std::optional<uint32_t> index;  // in Body::labels, once something refers to it
  };

  std::optional<size_t> parent;
  std::unordered_map<std::string_view, Operand> names;
  std::unordered_map<std::string_view, Range> ranges;
  std::unordered_map<std::string_view, DeclaredLabel> labels;
};

// The compiler widens an aligned load past the end of the data, and a mask says which bytes the program asked for.
void drop_unused_elements(Statement& load, uint64_t used_bytes) {
  if (load.name() != "ld" || load.operands.empty()) return;
  const std::string_view bits = load.opcode.substr(load.opcode.find_last_not_of("0123456789") + 1);
  const unsigned bytes = whole_number<uint8_t>(bits).value_or(0) / 8;
  if (bytes == 0) return;
  for (Operand& element : load.operands.front().parts) {
    if ((used_bytes & low_bits(bytes)) == 0) element = {};
    used_bytes >>= bytes;
  }
}

class BodyParser {
 public:
  BodyParser(const Module& module, const Function& function) : lexer_(*module.text, function.body), scopes_(1) {
    for (const Variable& result : function.results) body_.results.push_back(declare(result));
    for (const Variable& parameter : function.parameters) body_.parameters.push_back(declare(parameter));
  }

  Body parse() && {
    while (!lexer_.at(Token::Kind::kEnd)) parse_item();
    for (size_t index = 0; index < body_.statements.size(); ++index) {
      for (Operand& operand : body_.statements[index].operands) resolve_label(operand, scope_of_statement_[index]);
    }
    return std::move(body_);
  }

 private:
  void parse_item() {
    if (lexer_.at(Token::Kind::kDirective)) {
      parse_directive();
    } else if (lexer_.accept("{")) {
      scopes_.push_back({.parent = scope_});
      scope_ = scopes_.size() - 1;
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent.value_or(0);
    } else if (!lexer_.accept(";")) {
      parse_label_or_statement();
    }
  }

  void parse_directive() {
    const std::string_view directive = lexer_.peek().text;
    if (lexer_.accept(".loc")) {
      parse_location();
    } else if (at_state_space(lexer_)) {
      parse_declarations();
    } else if (directive == ".pragma") {
      parse_pragma();
    } else {
      lexer_.unsupported(directive, fmt::format("the PTX directive {} inside a function", directive));
    }
  }

  void parse_pragma() {
    constexpr std::string_view kUsedBytes = "\"used_bytes_mask ";
    lexer_.next();
    const std::string_view text = lexer_.peek().text;
    if (text.find("nounroll") != std::string_view::npos) body_.not_unrolled.push_back(body_.statements.size());
    if (text.starts_with(kUsedBytes))
      used_bytes_ = std::strtoull(std::string(text.substr(kUsedBytes.size())).c_str(), nullptr, 0);
    skip_statement(lexer_);
  }

  void parse_location() {
    Location location = parse_place();
    while (lexer_.accept(",")) {
      if (lexer_.accept("inlined_at")) {
        const Location call = parse_place();
        const auto known = latest_location_.find(key(call));
        location.inlined_at = known != latest_location_.end() ? known->second : add_location(call);
      } else {
        lexer_.expect("function_name");
        lexer_.next();
        parse_offset(lexer_);
      }
    }
    const uint32_t index = add_location(location);
    // Line 0 marks code that the compiler made up: the line before it is the best guess.
    if (location.line != 0 || location.inlined_at) location_ = index;
  }

  Location parse_place() { return {parse_count(lexer_), parse_count(lexer_), parse_count(lexer_)}; }

  using Place = std::tuple<uint32_t, uint32_t, uint32_t>;
  static Place key(const Location& location) { return {location.file, location.line, location.column}; }

  uint32_t add_location(const Location& location) {
    body_.locations.push_back(location);
    return latest_location_[key(location)] = body_.locations.size() - 1;
  }

  void parse_declarations() {
    const Variable qualifiers = parse_qualifiers(lexer_);
    do {
      const Variable variable = parse_declarator(lexer_, qualifiers);
      if (variable.space == Space::kGlobal || variable.space == Space::kConstant) {
        lexer_.unsupported(variable.name, "a global or constant variable declared inside a function");
      }
      if (lexer_.accept("<")) {
        scopes_[scope_].ranges[variable.name] = {variable, parse_count(lexer_)};
        lexer_.expect(">");
      } else {
        declare(variable);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  const Operand& declare(const Variable& variable) { return declare(scopes_[scope_], variable.name, variable); }

  const Operand& declare(Scope& scope, std::string_view name, const Variable& variable) {
    Operand operand;
    if (variable.space != Space::kRegister) {
      operand = {.kind = kVariable, .index = static_cast<uint32_t>(body_.variables.size())};
      body_.variables.push_back(variable);
    } else if (variable.extents.empty()) {
      operand = new_register(variable.type);
    } else {
      if (variable.extents.size() > 1 || variable.extents[0] > 8) lexer_.fail(name, "registers cannot form an array");
      operand.kind = kVector;
      while (operand.parts.size() < variable.extents[0]) operand.parts.push_back(new_register(variable.type));
    }
    operand.name = name;
    return scope.names[name] = std::move(operand);
  }

  Operand new_register(Type type) {
    body_.registers.push_back(type);
    return {.kind = kRegister, .index = static_cast<uint32_t>(body_.registers.size() - 1)};
  }

  void parse_label_or_statement() {
    const std::string_view start = lexer_.peek().text;
    Statement statement{.location = location_};
    if (lexer_.accept("@")) statement.guard = parse_term(0);
    const std::string_view word = lexer_.expect(Token::Kind::kWord, "an instruction");
    if (!statement.guard && lexer_.accept(":")) return parse_label(word);

    while (lexer_.at(Token::Kind::kDirective)) lexer_.next();  // modifiers set off by blanks
    statement.opcode = lexer_.since(word);
    takes_lists_ = word == "call" || word.starts_with("call.");
    statement.operands = parse_operands(";", 0);
    statement.text = lexer_.since(start);
    if (const uint64_t used = std::exchange(used_bytes_, 0)) drop_unused_elements(statement, used);
    body_.statements.push_back(std::move(statement));
    scope_of_statement_.push_back(scope_);
  }

  void parse_label(std::string_view name) {
    Label label{.statement = static_cast<uint32_t>(body_.statements.size())};
    if (lexer_.accept(".callprototype")) {
      label.kind = Label::Kind::kCallPrototype;
      skip_statement(lexer_);
    } else if (lexer_.at(".branchtargets") || lexer_.at(".calltargets")) {
      label.kind = lexer_.next().text == ".calltargets" ? Label::Kind::kCallTargets : Label::Kind::kBranchTargets;
      label.targets = parse_operands(";", 0);
    }
    if (!scopes_[scope_].labels.emplace(name, Scope::DeclaredLabel{std::move(label)}).second) {
      lexer_.fail(name, fmt::format("the label `{}` is defined twice", name));
    }
  }

  std::vector<Operand> parse_operands(std::string_view closing, unsigned depth) {
    if (depth > kDeepestOperand) lexer_.fail(lexer_.peek().text, "these operands are nested too deeply");
    std::vector<Operand> operands;
    if (lexer_.accept(closing)) return operands;
    operands.reserve(4);
    do {
      Operand operand = parse_term(depth);
      if (lexer_.accept("|")) operand = {.kind = kPair, .parts = {std::move(operand), parse_term(depth)}};
      operands.push_back(std::move(operand));
    } while (lexer_.accept(","));
    lexer_.expect(closing);
    return operands;
  }

  [[nodiscard]] static bool at_name(const Lexer& lexer) { return lexer.at(Token::Kind::kWord) && !lexer.at("WARP_SZ"); }

  Operand parse_term(unsigned depth) {
    if (at_name(lexer_)) return parse_name();
    if (lexer_.accept("{")) return {.kind = kVector, .parts = parse_operands("}", depth + 1)};
    if (lexer_.accept("[")) return parse_address(depth + 1);
    if (takes_lists_ && lexer_.accept("(")) return {.kind = kList, .parts = parse_operands(")", depth + 1)};
    if (Lexer ahead = lexer_; (ahead.accept("!") || ahead.accept("-")) && at_name(ahead)) {
      lexer_.next();
      Operand operand = parse_name();
      operand.negated = true;
      return operand;
    }
    return parse_constant(lexer_);
  }

  Operand parse_address(unsigned depth) {
    Operand address{.kind = kAddress, .parts = parse_operands("]", depth)};
    if (address.parts.empty()) lexer_.fail(lexer_.peek().text, "this address is empty");
    lexer_.accept(".unified");
    return address;
  }

  Operand parse_name() {
    const std::string_view word = lexer_.next().text;
    if (word == "_") return {.kind = kSink};
    const std::string_view name = word.substr(0, word.find('.'));
    const Operand* declared = find(name);
    Operand operand = declared != nullptr ? *declared : Operand{.kind = kSymbol, .name = name};
    if (name.size() < word.size()) operand.selector = word.substr(name.size() + 1);
    if (operand.kind == kVector && !operand.selector.empty()) operand = element_of(operand);
    if (lexer_.at("[")) lexer_.unsupported(word, "an array element as an operand");
    operand.value = parse_offset(lexer_);
    return operand;
  }

  Operand element_of(const Operand& vector) const {
    const size_t index = std::min(std::string_view("xyzw").find(vector.selector),  //
                                  std::string_view("rgba").find(vector.selector));
    if (vector.selector.size() != 1 || index >= vector.parts.size()) {
      lexer_.fail(vector.selector, fmt::format("`{}` has no element `{}`", vector.name, vector.selector));
    }
    return vector.parts[index];
  }

  const Operand* find(std::string_view name) {
    for (std::optional<size_t> index = scope_; index; index = scopes_[*index].parent) {
      Scope& scope = scopes_[*index];
      if (const auto found = scope.names.find(name); found != scope.names.end()) return &found->second;
      if (const Scope::Range* range = find_range(scope, name)) return &declare(scope, name, range->qualifiers);
    }
    return nullptr;
  }

  static const Scope::Range* find_range(const Scope& scope, std::string_view name) {
    for (size_t digits = name.find_last_not_of("0123456789") + 1; digits < name.size(); ++digits) {
      const auto range = scope.ranges.find(name.substr(0, digits));
      uint32_t number = 0;
      const bool fits = std::from_chars(name.begin() + digits, name.end(), number).ec == std::errc{};
      if (range != scope.ranges.end() && fits && number < range->second.count) return &range->second;
    }
    return nullptr;
  }

  // Labels may be used before they are defined, so this waits until the whole body has been read.
  void resolve_label(Operand& operand, size_t innermost) {
    if (operand.kind != kSymbol) return;
    for (std::optional<size_t> scope = innermost; scope; scope = scopes_[*scope].parent) {
      const auto found = scopes_[*scope].labels.find(operand.name);
      if (found == scopes_[*scope].labels.end()) continue;
      auto& [label, index] = found->second;
      if (!index) {
        index = body_.labels.size();
        body_.labels.emplace_back();
        for (Operand& target : label.targets) resolve_label(target, *scope);
        body_.labels[*index] = label;
      }
      operand.kind = kLabel;
      operand.index = *index;
      return;
    }
  }

  Lexer lexer_;
  Body body_;
  std::vector<Scope> scopes_;
  size_t scope_ = 0;
  std::vector<size_t> scope_of_statement_;
  std::optional<uint32_t> location_;
  std::map<Place, uint32_t> latest_location_;
  bool takes_lists_ = false;  // only in a call do parentheses make a list
  uint64_t used_bytes_ = 0;   // of the next statement, if a pragma has said
};

}  // namespace

Body parse_body(const Module& module, const Function& function) { return BodyParser(module, function).parse(); }

}  // namespace gridlock::ptx
