#include "ptx/module.h"

#include <algorithm>
#include <charconv>

#include "ptx/constant.h"
#include "ptx/declaration.h"
#include "ptx/lexer.h"
#include "support/numbers.h"

namespace gridlock::ptx {
namespace {

constexpr uint64_t kMostParameterBytes = uint64_t{1} << 24;

unsigned leading_number(std::string_view text) {
  unsigned number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// Compilers escape a backslash, and write any byte that is not ASCII as three octal digits.
std::string unquoted(std::string_view quoted) {
  std::string text;
  for (const char *position = quoted.begin() + 1, *end = quoted.end() - 1; position < end;) {
    if (*position == '\\') {
      uint8_t code = 0;
      const char* digits = ++position;
      position = std::from_chars(digits, std::min(digits + 3, end), code, 8).ptr;
      if (position != digits) {
        text += static_cast<char>(code);
        continue;
      }
    }
    text += *position++;
  }
  return text;
}

class Scanner {
 public:
  explicit Scanner(Text text) : module_{.text = std::move(text)}, lexer_(*module_.text, *module_.text) {}

  Module scan() && {
    scan_version();
    while (!lexer_.at(Token::Kind::kEnd)) scan_directive();
    if (module_.target == 0) lexer_.expected("a `.target` directive");
    return std::move(module_);
  }

 private:
  void scan_version() {
    lexer_.expect(".version");
    const std::string_view number = lexer_.expect(Token::Kind::kNumber, "a version");
    module_.version = 10 * leading_number(number) + leading_number(number.substr(number.find('.') + 1));
  }

  void scan_directive() {
    if (lexer_.accept(".target")) {
      scan_target();
    } else if (lexer_.accept(".address_size")) {
      if (!lexer_.accept("64")) lexer_.unsupported(lexer_.peek().text, "PTX with 32-bit addresses");
    } else if (lexer_.accept(".file")) {
      scan_file();
    } else if (lexer_.accept(".section")) {
      while (lexer_.at(Token::Kind::kDirective) || lexer_.at(Token::Kind::kWord)) lexer_.next();
      lexer_.skip_braces();
    } else if (lexer_.accept(".alias")) {
      scan_alias();
    } else if (lexer_.at(".pragma") || lexer_.at(";")) {
      skip_statement(lexer_);
    } else if (lexer_.at("@") || lexer_.at(".loc")) {  // @@DWARF
      lexer_.skip_line();
    } else {
      scan_declaration();
    }
  }

  void scan_target() {
    do {
      const std::string_view word = lexer_.expect(Token::Kind::kWord, "a target");
      if (word == "debug") module_.debug = true;
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        module_.target_name = word;
        module_.target = leading_number(word.substr(word.find('_') + 1));
      }
    } while (lexer_.accept(","));
  }

  void scan_file() {
    const uint32_t number = parse_count(lexer_);
    std::string path = unquoted(lexer_.expect(Token::Kind::kString, "a file name"));
    if (lexer_.at(Token::Kind::kString)) {  // the first was its directory
      const std::string name = unquoted(lexer_.next().text);
      path = name.starts_with('/') ? name : path + '/' + name;
    }
    while (lexer_.accept(",")) parse_integer(lexer_);
    module_.files[number] = std::move(path);
  }

  void scan_alias() {
    const std::string_view name = lexer_.expect(Token::Kind::kWord, "a function");
    const auto alias = std::ranges::find(module_.functions, name, &Function::name);
    if (alias == module_.functions.end()) lexer_.fail(name, "this alias has not been declared");
    lexer_.expect(",");
    alias->alias_of = lexer_.expect(Token::Kind::kWord, "a function");
    lexer_.expect(";");
  }

  Linkage scan_linkage() {
    if (lexer_.accept(".visible")) return Linkage::kVisible;
    if (lexer_.accept(".extern")) return Linkage::kExtern;
    if (lexer_.accept(".weak") || lexer_.accept(".common")) return Linkage::kWeak;
    return Linkage::kFileLocal;
  }

  void scan_declaration() {
    const Linkage linkage = scan_linkage();
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      module_.functions.push_back(scan_function(linkage));
      return;
    }
    if (!at_state_space(lexer_)) reject_directive();
    Variable qualifiers = parse_qualifiers(lexer_);
    qualifiers.linkage = linkage;
    do {
      module_.variables.push_back(parse_declarator(lexer_, qualifiers));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  Function scan_function(Linkage linkage) {
    Function function{.linkage = linkage, .is_kernel = lexer_.next().text == ".entry"};
    if (lexer_.accept(".attribute")) skip_parentheses(lexer_);
    function.results = scan_parameters();
    function.name = lexer_.expect(Token::Kind::kWord, "a function's name");
    function.parameters = scan_parameters();
    if (!function.parameters.empty()) {
      function.parameter_bytes = function.parameters.back().offset + function.parameters.back().bytes;
    }
    while (scan_tuning(function)) {
    }
    if (lexer_.at("{")) {
      function.body = lexer_.skip_braces();
    } else if (linkage != Linkage::kExtern || lexer_.at(";")) {
      lexer_.expect(";");
    }
    return function;
  }

  std::vector<Variable> scan_parameters() {
    std::vector<Variable> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
    uint64_t end = 0;
    do {
      Variable& parameter = parameters.emplace_back(parse_declarator(lexer_, parse_qualifiers(lexer_)));
      parameter.offset = round_up(end, parameter.alignment);
      end = parameter.offset + parameter.bytes;
      if (end > kMostParameterBytes) lexer_.fail(parameter.name, "these parameters are too large");
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return parameters;
  }

  bool scan_tuning(Function& function) {
    if (lexer_.accept(".maxntid")) {
      function.max_threads = scan_size();
    } else if (lexer_.accept(".reqntid")) {
      function.required_threads = scan_size();
    } else if (lexer_.accept(".reqnctapercluster")) {
      function.required_cluster = scan_size();
    } else if (lexer_.accept(".maxnreg")) {
      function.max_registers = parse_count(lexer_);
    } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm")) {
      function.min_blocks_per_sm = parse_count(lexer_);
    } else if (lexer_.accept(".maxclusterrank")) {
      function.max_cluster_blocks = parse_count(lexer_);
    } else if (lexer_.accept(".explicitcluster")) {
      function.explicit_cluster = true;
    } else if (lexer_.accept(".blocksareclusters")) {
      function.blocks_are_clusters = true;
    } else if (lexer_.accept(".abi_preserve") || lexer_.accept(".abi_preserve_control")) {
      parse_count(lexer_);
    } else if (lexer_.at(".pragma")) {
      skip_statement(lexer_);
    } else {
      return lexer_.accept(".noreturn");
    }
    return true;
  }

  Dim3 scan_size() {
    Dim3 size{.x = parse_count(lexer_)};
    if (lexer_.accept(",")) size.y = parse_count(lexer_);
    if (lexer_.accept(",")) size.z = parse_count(lexer_);
    return size;
  }

  [[noreturn]] void reject_directive() const {
    if (!lexer_.at(Token::Kind::kDirective)) lexer_.expected("a directive");
    lexer_.unsupported(lexer_.peek().text, "the PTX directive " + std::string(lexer_.peek().text));
  }

  Module module_;
  Lexer lexer_;
};

}  // namespace

Module scan_module(Text text) { return Scanner(std::move(text)).scan(); }

}  // namespace gridlock::ptx
