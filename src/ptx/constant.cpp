#include "ptx/constant.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

#include "support/lanes.h"

namespace gridlock::ptx {
namespace {

using enum Operand::Kind;

constexpr unsigned kDeepestNesting = 200;

struct Operator {
  std::string_view text;
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

constexpr int64_t as_signed(uint64_t value) { return static_cast<int64_t>(value); }

constexpr Operator kOperators[] = {
    {"*", 10, [](uint64_t a, uint64_t b) { return a * b; }},
    {"/", 10, [](uint64_t a, uint64_t b) -> uint64_t { return as_signed(b) == -1 ? -a : as_signed(a) / as_signed(b); }},
    {"%", 10, [](uint64_t a, uint64_t b) { return a % b; }},
    {"+", 9, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 9, [](uint64_t a, uint64_t b) { return a - b; }},
    {"<<", 8, [](uint64_t a, uint64_t b) { return a << (b % 64); }},
    {">>", 8, [](uint64_t a, uint64_t b) -> uint64_t { return as_signed(a) >> (b % 64); }},
    {"<", 7, [](uint64_t a, uint64_t b) -> uint64_t { return as_signed(a) < as_signed(b); }},
    {">", 7, [](uint64_t a, uint64_t b) -> uint64_t { return as_signed(a) > as_signed(b); }},
    {"<=", 7, [](uint64_t a, uint64_t b) -> uint64_t { return as_signed(a) <= as_signed(b); }},
    {">=", 7, [](uint64_t a, uint64_t b) -> uint64_t { return as_signed(a) >= as_signed(b); }},
    {"==", 6, [](uint64_t a, uint64_t b) -> uint64_t { return a == b; }},
    {"!=", 6, [](uint64_t a, uint64_t b) -> uint64_t { return a != b; }},
    {"&", 5, [](uint64_t a, uint64_t b) { return a & b; }},
    {"^", 4, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"|", 3, [](uint64_t a, uint64_t b) { return a | b; }},
    {"&&", 2, [](uint64_t a, uint64_t b) -> uint64_t { return a != 0 && b != 0; }},
    {"||", 1, [](uint64_t a, uint64_t b) -> uint64_t { return a != 0 || b != 0; }},
};

Operand integer(uint64_t value) { return {.kind = kInteger, .value = value}; }

template <class Number, class... Base>
Number read_digits(const Lexer& lexer, std::string_view digits, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base...);
  if (error != std::errc{} || end != digits.end()) lexer.fail(digits, "this is not a number of at most 64 bits");
  return number;
}

Operand parse_literal(Lexer& lexer) {
  std::string_view text = lexer.expect(Token::Kind::kNumber, "a number");
  if (text.ends_with('U')) text.remove_suffix(1);
  const auto after_prefix = [&](int base) { return read_digits<uint64_t>(lexer, text.substr(2), base); };
  switch (text.size() > 2 && text[0] == '0' ? text[1] | ('a' - 'A') : 0) {
    case 'x':
      return integer(after_prefix(16));
    case 'b':
      return integer(after_prefix(2));
    case 'f':
      return {.kind = kSingle, .value = after_prefix(16)};
    case 'd':
      return {.kind = kDouble, .value = after_prefix(16)};
    default:
      if (text.find_first_of(".eE") == std::string_view::npos) {
        return integer(read_digits<uint64_t>(lexer, text, text[0] == '0' ? 8 : 10));
      }
      return {.kind = kDouble, .value = std::bit_cast<uint64_t>(read_digits<double>(lexer, text))};
  }
}

uint64_t integer_of(const Lexer& lexer, const Operand& constant) {
  if (constant.kind != kInteger) lexer.fail(lexer.peek().text, "expected an integer, found a floating-point number");
  return constant.value;
}

Operand negated(Operand constant) {
  const uint64_t sign = uint64_t{1} << (constant.kind == kSingle ? 31 : 63);
  constant.value = constant.kind == kInteger ? -constant.value : constant.value ^ sign;
  return constant;
}

Operand parse_conditional(Lexer& lexer, unsigned depth);

Operand parse_unary(Lexer& lexer, unsigned depth) {
  if (lexer.at(Token::Kind::kNumber)) return parse_literal(lexer);
  if (depth > kDeepestNesting) lexer.fail(lexer.peek().text, "this expression is nested too deeply");
  if (lexer.accept("-")) return negated(parse_unary(lexer, depth + 1));
  if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
  if (lexer.accept("~")) return integer(~integer_of(lexer, parse_unary(lexer, depth + 1)));
  if (lexer.accept("!")) return integer(integer_of(lexer, parse_unary(lexer, depth + 1)) == 0);
  if (lexer.accept("WARP_SZ")) return integer(kWarpSize);
  if (!lexer.accept("(")) lexer.expected("an operand");
  if (lexer.at(Token::Kind::kDirective)) lexer.unsupported(lexer.peek().text, "a cast in a constant expression");
  Operand inner = parse_conditional(lexer, depth + 1);
  lexer.expect(")");
  return inner;
}

Operand parse_binary(Lexer& lexer, int lowest_precedence, unsigned depth) {
  Operand left = parse_unary(lexer, depth);
  while (!lexer.at(",") && !lexer.at(";")) {
    const auto* found = std::ranges::find(kOperators, lexer.peek().text, &Operator::text);
    if (found == std::end(kOperators) || found->precedence < lowest_precedence) break;
    const std::string_view sign = lexer.next().text;
    const Operand right = parse_binary(lexer, found->precedence + 1, depth);
    if (left.kind != kInteger || right.kind != kInteger) lexer.unsupported(sign, "arithmetic on float constants");
    if (right.value == 0 && (sign == "/" || sign == "%")) lexer.fail(sign, "this divides by zero");
    left.value = found->apply(left.value, right.value);
  }
  return left;
}

Operand parse_conditional(Lexer& lexer, unsigned depth) {
  Operand condition = parse_binary(lexer, 0, depth);
  if (!lexer.accept("?")) return condition;
  if (depth > kDeepestNesting) lexer.fail(lexer.peek().text, "this expression is nested too deeply");
  const Operand if_true = parse_conditional(lexer, depth + 1);
  lexer.expect(":");
  const Operand if_false = parse_conditional(lexer, depth + 1);
  return integer_of(lexer, condition) != 0 ? if_true : if_false;
}

double number_of(const Operand& constant) {
  if (constant.kind == kInteger) return static_cast<double>(as_signed(constant.value));
  if (constant.kind == kSingle) return std::bit_cast<float>(static_cast<uint32_t>(constant.value));
  return std::bit_cast<double>(constant.value);
}

}  // namespace

Operand parse_constant(Lexer& lexer) { return parse_conditional(lexer, 0); }

uint64_t parse_integer(Lexer& lexer) { return integer_of(lexer, parse_constant(lexer)); }

uint32_t parse_count(Lexer& lexer) {
  const std::string_view text = lexer.peek().text;
  const uint64_t count = integer_of(lexer, parse_literal(lexer));
  if (count > std::numeric_limits<uint32_t>::max()) lexer.fail(text, "this number is too large");
  return count;
}

uint64_t parse_offset(Lexer& lexer) { return lexer.at("+") || lexer.at("-") ? parse_integer(lexer) : 0; }

uint64_t constant_bits(const Operand& constant, Type type) {
  if (type == Type::kPred) return constant.value != 0;
  if (constant.kind == kInteger && !is_float(type)) return constant.value;
  if (bits(type) == 32 && constant.kind != kSingle) {
    return std::bit_cast<uint32_t>(static_cast<float>(number_of(constant)));
  }
  if (type == Type::kF64 && constant.kind != kDouble) return std::bit_cast<uint64_t>(number_of(constant));
  return constant.value;
}

}  // namespace gridlock::ptx
